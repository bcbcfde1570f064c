"""Image compression by principal component analysis."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pca_image.errors import FormatError, OptionError, TargetError

if TYPE_CHECKING:
    from pca_image.codec.decoder import decode
    from pca_image.codec.encoder import encode
    from pca_image.files.convert import compress, decompress
    from pca_image.pca import PCA

__version__ = "1.0.0"
__all__ = ["PCA", "FormatError", "OptionError", "TargetError", "compress", "decode", "decompress", "encode"]

# Loaded on first use, so that `pca-image --help` does not wait for numpy.
_MODULE_OF = {
    "PCA": "pca",
    "encode": "codec.encoder",
    "decode": "codec.decoder",
    "compress": "files.convert",
    "decompress": "files.convert",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
