"""A folder for each broker."""
