"""What can be found, a file for each rule."""
