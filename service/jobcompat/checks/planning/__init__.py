"""From today's contracts to the wanted ones, in the fewest releases that the checks pass."""
