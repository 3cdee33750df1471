"""The networks, their layers and their front end."""
