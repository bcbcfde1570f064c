"""Text for people: errors in one line, sizes, and file names that cannot steer a terminal."""

import os
import unicodedata
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

# Controls, line breaks and the stand-ins for undecodable bytes; then the marks that reorder a line.
_UNSAFE_CATEGORIES = {"Cc", "Cs", "Zl", "Zp"}
_UNSAFE_DIRECTIONS = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


def printable(text: object) -> str:
    """`text` on one line, with whatever a terminal would act on written as an escape."""
    return "".join(ascii(letter)[1:-1] if _is_unsafe(letter) else letter for letter in str(text))


def _is_unsafe(letter: str) -> bool:
    return (
        unicodedata.category(letter) in _UNSAFE_CATEGORIES
        or unicodedata.bidirectional(letter) in _UNSAFE_DIRECTIONS
    )


@contextmanager
def about_file(name: str | os.PathLike[str]) -> Iterator[None]:
    """Makes an error raised inside name the file, in `filename` as an OSError does."""
    try:
        yield
    except Exception as error:
        if name and getattr(error, "filename", None) is None:
            if isinstance(error, OSError) and not error.strerror:
                error.strerror = str(error)  # Once it has a file name, its text is made from this.
            error.filename = os.fspath(name)  # type: ignore[attr-defined]
            error.add_note(f"file: {printable(name)}")
        raise


def error_line(error: BaseException, name: object = None) -> str:
    """The file and the cause, safe to print. `name` stands in if the error names no file."""
    if isinstance(error, MemoryError):
        cause = "not enough memory; close other programs, or use fewer workers with -j"
    elif isinstance(error, OSError) and error.strerror:
        cause = error.strerror[0].lower() + error.strerror[1:]
    else:
        cause = str(error) or type(error).__name__
    name = getattr(error, "filename", None) or name
    return printable(f"{name}: {cause}" if name else cause)


def size_text(size_bytes: float) -> str:
    """Like 302 B, 48.1 kB or 3.3 MB."""
    for unit, scale in ("GB", 10**9), ("MB", 10**6), ("kB", 10**3):
        if size_bytes >= scale:
            return f"{size_bytes / scale:.1f} {unit}"
    return f"{size_bytes:.0f} B"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def silence_libraries() -> None:
    """Stops image libraries printing remarks on odd files. It is for whole programs, not library calls."""
    import logging

    warnings.filterwarnings("ignore", module=r"PIL\.|tifffile|imagecodecs")
    warnings.filterwarnings("ignore", "the shape .* is taken as")  # The report has it as a note.
    for library in "PIL", "tifffile", "imagecodecs":
        logging.getLogger(library).setLevel(logging.CRITICAL + 1)
