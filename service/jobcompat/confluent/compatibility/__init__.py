"""What a compatibility level allows. This runs in a checker."""
