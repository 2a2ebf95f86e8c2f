"""The data check: what would make a score wrong or a model poor, found before training."""
