"""Jobs from live queues: a reader for each framework, and the tally of what they find."""
