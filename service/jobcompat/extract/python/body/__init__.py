"""What a task reads of its arguments."""
