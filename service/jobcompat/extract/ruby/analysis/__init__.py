"""What Ruby code means, whatever the framework: constants, methods, variables and their values."""
