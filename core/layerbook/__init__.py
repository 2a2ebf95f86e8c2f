"""Layerbook's public API: `import layerbook as lb`.

Names are imported when first used, so that `layerbook --help` loads neither pandas nor JAX.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
