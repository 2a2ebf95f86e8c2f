"""How good a model is on each part of the data, beside a trivial baseline."""
