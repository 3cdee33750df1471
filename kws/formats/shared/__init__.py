"""What the data set formats have in common: archives, tables, cutting and writing."""
