"""Jobs take data and an experiment, and know no path, so they run anywhere."""
