"""The HTTP API: routes, access and errors, over the registry's functions."""
