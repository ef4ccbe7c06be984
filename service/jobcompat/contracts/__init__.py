"""What a contract is, and how one is read from a request or from files."""
