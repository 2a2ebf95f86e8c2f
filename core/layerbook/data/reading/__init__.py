"""Finding the table in a file. Libraries parse; no cell is given a meaning yet."""
