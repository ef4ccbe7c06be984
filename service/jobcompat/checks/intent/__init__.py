"""Intent: what a payload means, in CEL, and whether two sides agree on it."""
