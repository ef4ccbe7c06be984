"""What the dashboard shows. Each view takes a fixed number of queries, and each of its lists is paged.

A view shows only what its `viewer` may see. `apps` are those to look in, and None for all.
"""
