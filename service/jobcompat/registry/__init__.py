"""What the registry does, a module for each use case. `db/` has the plumbing."""
