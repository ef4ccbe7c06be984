"""The API's calls, a file for each group. A function's docstring is its entry in the OpenAPI document."""
