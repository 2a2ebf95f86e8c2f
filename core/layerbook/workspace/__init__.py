"""Projects and runs on disk, and the workers that train them."""
