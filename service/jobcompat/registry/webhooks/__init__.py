"""Telling an app's team what happens: events are stored with their cause, and sent later by any server."""
