"""Layerbook's public API: `import layerbook as lb`.

Names are imported when first used, so that `layerbook --help` loads neither pandas nor JAX.
"""

import sys
from importlib import import_module

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

if (_ipython := sys.modules.get("IPython")) and (_shell := _ipython.get_ipython()):
    import_module("layerbook.report.displays").register(_shell)
