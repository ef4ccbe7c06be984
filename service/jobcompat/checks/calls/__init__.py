"""Two releases of a function, side by side: what their source shows beyond the signature."""
