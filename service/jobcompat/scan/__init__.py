"""From queues to counts."""
