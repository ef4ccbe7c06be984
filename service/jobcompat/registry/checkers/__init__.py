"""Processes that run the checks, so that a hard one stalls no request and can be stopped anywhere."""
