"""The dashboard and the command line: thin shells over the `layerbook` package."""
