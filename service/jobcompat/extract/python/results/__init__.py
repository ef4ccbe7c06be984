"""What a task returns, where some code takes that from its job. The two may be of different releases."""
