"""What Python source means, with no task in mind: names, constants, calls and their arguments."""
