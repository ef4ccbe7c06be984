"""Finding the settings that an app's source shows, and adding them to pyproject.toml."""
