"""Pages for people. They only read, and each shows what one call of the API answers."""
