"""Figures, verdicts and printed Python. The pages show them; none is drawn elsewhere."""
