"""What a job reads of its arguments."""
