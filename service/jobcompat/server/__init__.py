"""The running server: the application put together, its processes, its log and its metrics."""
