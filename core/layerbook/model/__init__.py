"""A fitted model: raw rows in, answers in the user's labels and units out."""
