"""The protocol's calls. `table.py` lists them."""
