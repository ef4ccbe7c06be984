"""One writer against one reader: what goes wrong, and the payload that shows it."""
