"""The values that describe an experiment: data settings, network and training settings."""
