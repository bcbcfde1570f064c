"""Leaving out metadata that is damaged or belongs to another picture. It would spoil an output."""

import struct
from dataclasses import replace

from pca_image.files.metadata.directory import read_directory
from pca_image.files.picture import Picture


def profile_space(icc: bytes) -> str:
    """The kind of pixels that a profile describes: "rgb", "gray", "cmyk" and so on."""
    return icc[16:20].decode("latin-1").strip().lower()


def without_flaws(picture: Picture) -> Picture:
    tags, flawed = picture.tags, []
    if tags.icc:
        icc = _whole_profile(tags.icc)
        if not icc or picture.space not in (None, profile_space(icc)):
            flawed.append("a colour profile for other pixels" if icc else "a damaged colour profile")
            icc = b""
        tags = replace(tags, icc=icc)
    if tags.exif and not (tags.exif.startswith((b"II*\0", b"MM\0*")) and _has_a_directory(tags.exif)):
        flawed.append("damaged EXIF")
        tags = replace(tags, exif=b"")
    chunks = {name: data for name, data in tags.colour_chunks.items() if _is_possible(name, data)}
    flawed += [f"an impossible {name} chunk" for name in tags.colour_chunks if name not in chunks]
    tags = replace(tags, colour_chunks=chunks, xmp=tags.xmp.rstrip(b"\0"))
    return replace(picture, tags=tags).leaving_out(*flawed)


def _whole_profile(icc: bytes) -> bytes:
    """The profile without the padding that some writers add; empty if it is damaged."""
    import imagecodecs

    length = int.from_bytes(icc[:4])
    try:
        imagecodecs.cms_profile_validate(icc)
    except imagecodecs.CmsError:
        return b""
    return icc[:length] if 132 <= length <= len(icc) else b""


def _has_a_directory(exif: bytes) -> bool:
    """An empty one counts: it is what remains of a block that held only the orientation."""
    start = int.from_bytes(exif[4:8], "little" if exif.startswith(b"II") else "big")
    return start >= 8 and (exif[start : start + 2] == b"\0\0" or bool(read_directory(exif)))


def _is_possible(name: str, data: bytes) -> bool:
    if name == "gAMA":
        return 0 < int.from_bytes(data) < 2**31
    if name == "cHRM":
        return all(y > 0 and x + y <= 110_000 for x, y in struct.iter_unpack(">II", data))
    if name == "cICP":
        return data[2] == 0 and data[3] <= 1  # RGB, in a narrow or a full range.
    return name != "sRGB" or data[0] <= 3
