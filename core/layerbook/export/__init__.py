"""Taking a model away. Every exporter reads the one frozen program."""
