"""Jobs that are pickled: the classes that they hold, and those that workers have."""
