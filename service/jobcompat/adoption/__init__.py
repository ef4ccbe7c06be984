"""The first steps with an app: its settings, and what the gate would have said of its past."""
