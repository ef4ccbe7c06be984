"""Pickles are read and never loaded: nothing that one names is imported or called."""
