"""The chunks of a PNG file that are not pixels, to Tags and back."""

import re
import struct
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from pca_image.files.formats import check_metadata_size
from pca_image.files.metadata.values import EXIF_PREFIX, METRES_PER_INCH, decoded_text, dpi_of_metric
from pca_image.files.picture import COLOUR_CHUNK_BYTES, Tags
from pca_image.limits import MAX_METADATA_BYTES

_PHYS = struct.Struct(">IIB")
_XMP_KEYWORD = "XML:com.adobe.xmp"


def tags_in_chunks(chunks: list[tuple[str, bytes]], copied: set[str]) -> tuple[Tags, list[str]]:
    """The tags, and the names of the chunks that cannot be kept."""
    allowance, unkept = MAX_METADATA_BYTES, []

    def inflated(data: bytes) -> bytes:
        nonlocal allowance
        inflater, plain = zlib.decompressobj(), b""
        with suppress(zlib.error):
            plain = inflater.decompress(data, allowance + 1)
        allowance -= len(plain)
        check_metadata_size(MAX_METADATA_BYTES - allowance)
        if not inflater.eof:
            unkept.append(f"a damaged {name} chunk")
        return plain if inflater.eof else b""

    tags, others = Tags(), []
    pieces = defaultdict(list)  # A keyword may come several times.
    for name, data in chunks:
        keyword, _, rest = data.partition(b"\0")
        if len(data) == COLOUR_CHUNK_BYTES.get(name):
            tags.colour_chunks[name] = data
        elif name == "iCCP":
            tags = replace(tags, icc=inflated(rest[1:]))
        elif name == "eXIf":
            tags = replace(tags, exif=data.removeprefix(EXIF_PREFIX))
        elif name == "pHYs" and len(data) == _PHYS.size:
            across, down, is_metric = _PHYS.unpack(data)
            if is_metric:
                tags = replace(tags, dpi=dpi_of_metric(across, down))
            elif across != down:  # Only the shape of a pixel.
                others.append(b"pHYs" + data)
        elif name == "iTXt":
            text = rest[2:].split(b"\0", 2)[-1]  # After the language and the translated keyword.
            pieces[keyword].append(inflated(text) if rest.startswith(b"\1") else text)
        elif name in ("tEXt", "zTXt"):
            pieces[keyword].append(inflated(rest[1:]) if name == "zTXt" else rest)
        elif name in COLOUR_CHUNK_BYTES or name == "pHYs":
            unkept.append(f"a damaged {name} chunk")
        elif name[3].islower() or name in copied:
            others.append(name.encode() + data)
        else:
            unkept.append(f"{name} chunk")
    texts = {keyword.decode("latin-1"): b"\n".join(parts) for keyword, parts in pieces.items() if any(parts)}
    old_exif = _raw_profile(texts, "exif") or _raw_profile(texts, "APP1")
    tags = replace(
        tags,
        exif=tags.exif or old_exif.removeprefix(EXIF_PREFIX),
        xmp=texts.pop(_XMP_KEYWORD, b"") or _raw_profile(texts, "xmp"),
        iptc=_raw_profile(texts, "iptc"),
        text={keyword: decoded_text(text) for keyword, text in texts.items()},
        png_chunks=tuple(others),
    )
    return tags, unkept


def _raw_profile(texts: dict[str, bytes], kind: str) -> bytes:
    """Takes out a block that ImageMagick or GIMP stored as text: its kind, its length, then hex digits."""
    keyword = f"Raw profile type {kind}"
    try:
        block = bytes.fromhex(texts[keyword].split(b"\n", 3)[-1].decode())
    except (KeyError, ValueError):
        return b""
    del texts[keyword]
    return block


def chunks_of(tags: Tags) -> Iterator[tuple[str, bytes]]:
    yield from ((name, data) for name, data in tags.colour_chunks.items() if name != "sRGB" or not tags.icc)
    others = [(chunk[:4].decode("latin-1"), chunk[4:]) for chunk in tags.png_chunks]
    yield from ((name, data) for name, data in others if name != "pHYs" or not tags.dpi)
    if tags.icc:
        yield "iCCP", b"ICC profile\0\0" + zlib.compress(tags.icc)
    if tags.dpi:
        yield "pHYs", _PHYS.pack(*(round(dpi / METRES_PER_INCH) for dpi in tags.dpi), 1)
    if tags.exif:
        yield "eXIf", tags.exif
    texts = tags.text | ({_XMP_KEYWORD: decoded_text(tags.xmp)} if tags.xmp else {})
    if tags.iptc:
        texts["Raw profile type iptc"] = f"\niptc\n{len(tags.iptc):8}\n{tags.iptc.hex()}\n"
    for keyword, text in texts.items():
        keyword = " ".join(re.findall("[!-~\xa1-\xff]+", keyword))[:79].strip() or "Comment"
        data = text.replace("\0", "").encode()
        yield "iTXt", keyword.encode("latin-1") + bytes(5) + data
