"""Fair comparisons of models on the same rows, and a search for better settings."""
