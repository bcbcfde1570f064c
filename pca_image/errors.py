"""The errors that the package raises on purpose. Each message is one line that names the cause."""


class FormatError(ValueError):
    """The data cannot be used: a damaged `.pca`, an unreadable image, or one past the size limit."""


class OptionError(ValueError):
    """An option is out of range, or two options exclude each other."""


class TargetError(ValueError):
    """The options are valid, but this image cannot reach the size or PSNR that they ask for."""
