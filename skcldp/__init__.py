"""Exact, fast texture descriptors: LBP, CLBP, CLDP and DCT signs."""

import lazy_loader

# Imported now, so that a missing build or a wrong SKCLDP_ISA is reported at once.
from . import _kernels  # noqa: F401

# Python refuses to load its thread pools once the main thread has ended, and our readers of files
# import them too. Loaded now, they still serve a thread that outlives the script.
from ._engine import threads as _threads  # noqa: F401

__version__ = "0.2.0"

__getattr__, _, _names = lazy_loader.attach_stub(__name__, __file__)

# A star import leaves the submodules out: two need an extra, and `io` would hide Python's own.
_SUBMODULES = ("datasets", "estimators", "io", "plot", "reference", "retrieval")
__all__ = [name for name in _names if name not in _SUBMODULES]


def __dir__() -> list[str]:
    # help() loads every name that is listed here, so none may need an extra.
    names = [name for name in _names if name not in ("estimators", "plot")]
    return [*names, "__all__", "__version__"]  # Sphinx looks for __all__ here
