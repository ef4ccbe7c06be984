"""The verdicts. Everything here is a pure function: it knows no database, network or clock."""
