"""What callers are seen to send."""
