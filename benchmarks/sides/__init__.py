"""The same job in each library.

A side has `VARIANTS`, of which it gets the fastest, and `train(job, seed, variant)`. That starts
from fresh weights, and gives a function from inputs to outputs.
"""
