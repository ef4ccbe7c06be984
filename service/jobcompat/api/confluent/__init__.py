"""Confluent's schema registry protocol, under /confluent. `routes.py` lists the calls."""
