"""Figures, verdicts and printed Python. The pages show them; none is drawn elsewhere."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submodules=["figures"])
