"""Jobs in Ruby source, which is parsed by tree-sitter."""
