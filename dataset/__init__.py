"""The archive, caption analysis and releases. The public names, in `__init__.pyi`, load on first use."""

import lazy_loader

from ..common.cluster import use_cluster as use_cluster
from ..common.errors import CutlineError as CutlineError

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
