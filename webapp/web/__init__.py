"""What pages and endpoints share: limits, JSON, downloads and the threads that run views."""
