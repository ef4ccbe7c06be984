"""What the dashboard shows. Each view takes a fixed number of queries, and each of its lists is paged.

Where a view spans apps, `apps` names those that the caller may see, and is None for all.
"""
