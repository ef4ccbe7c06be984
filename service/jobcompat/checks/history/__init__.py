"""Which versions count, and so which writers and readers a registration or a deploy is checked with."""
