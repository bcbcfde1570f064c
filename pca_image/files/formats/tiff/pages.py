"""Which pages of a TIFF are the image, and the array that they make."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from operator import add
from typing import Any, BinaryIO
from xml.etree.ElementTree import ParseError

from tifffile import PHOTOMETRIC, TiffFile

from pca_image.errors import FormatError
from pca_image.files.formats import RAW_REFUSAL, Request
from pca_image.files.metadata import calibration as tag
from pca_image.files.metadata.directory import Directory, DirectoryReader, Value, text_in
from pca_image.files.metadata.ome import is_ome, planes_of
from pca_image.files.metadata.tiff_tags import LAYOUT_TAGS, UNMOVABLE_TAGS, is_imagej, items_in
from pca_image.limits import MAX_AXES

_SHARED_TAGS = {*tag.MAP_TAGS, tag.GDAL_METADATA, tag.NO_DATA, tag.ORIENTATION}  # A stack has one of each.
_UNREAD_TAGS = LAYOUT_TAGS | UNMOVABLE_TAGS.keys()
_MOSAICS = (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW)
_LAST_ENTRY_BYTES = 28  # With the link that follows it, in BigTIFF.
_IMAGEJ_COUNTS = re.compile(rb"(?m)^(images|channels|slices|frames|hyperstack)=.*\n?")


@dataclass(frozen=True)
class Image:
    """One picture, or a stack with its shape and axes."""

    pages: list[Any]
    directory: Directory  # The first page's tags, made true of a file that holds just this image.
    shape: tuple[int, ...] = ()
    axes: str = ""
    mask: Any = None
    offset: int | None = None  # Where the samples lie in one run, if their pages have no directories.
    left_out: list[str] = field(default_factory=list)


def image_in(tiff: TiffFile, stream: BinaryIO, request: Request) -> Image:
    """Pages that are alike are one array, unless the request is for one of them."""
    offsets, last_link = _chain(stream)
    chain = [tiff.pages[number].aspage() for number in range(max(len(offsets), 1))]
    full_size = {number: page for number, top in enumerate(chain) if (page := _full_size(top))}
    pages = list(full_size.values())
    if not pages:
        raise FormatError("it holds only a reduced preview, not the image itself")
    description = text_in(_directory(stream, chain[0]), tag.DESCRIPTION)
    # tifffile would follow a long loop of pages for ever.
    series = None if last_link in offsets or is_ome(description) else _series(tiff, chain, description)
    if series and series.size > sum(page.size for page in chain):
        image = _behind_one_page(series, pages, _directory(stream, pages[0]), request)
    elif request.frame is None and len(pages) > 1 and _are_alike(chain, pages, stream):
        image = _stack(series, pages, stream)
    else:
        number = list(full_size)[request.frame_among(len(pages), "pages that are not alike")]
        image = _one_page(full_size[number], chain[number + 1 :], stream)
    if is_ome(description):
        image = _as_ome(image, description, full_size, len(chain))
    elif is_imagej(description):
        image = _as_imagej(image, description, request)
    if last_link and last_link not in offsets and image.offset is None:
        had_more = len(pages) > 1 or is_ome(description) or _is_followed_by_data(chain[-1])
        if request.frame is None and had_more:
            raise FormatError(f"it is cut short after page {len(pages)}; --frame still reads each whole page")
        image.left_out.append("pages past the end of the file")
    image.left_out.extend(_extras(image.pages[0], chain, stream))
    return image


def _chain(stream: BinaryIO) -> tuple[set[int], int]:
    """The offsets of the pages, and where the last one points, which is 0 in a sound file."""
    reader = DirectoryReader(stream)
    offsets: set[int] = set()
    link = reader.first
    while link not in offsets and reader.is_whole(link):
        offsets.add(link)
        link = reader.next_after(link)
    return offsets, link


def _is_followed_by_data(page: Any) -> bool:
    """Whether its file goes on past it. If not, a promise of more pages is a mere flaw."""
    ends = [
        max(entry.offset + _LAST_ENTRY_BYTES, entry.valueoffset + entry.valuebytecount) for entry in page.tags
    ]
    return page.parent.filehandle.size > max(*ends, *map(add, page.dataoffsets, page.databytecounts)) + 1


def _extras(page: Any, chain: list[Any], stream: BinaryIO) -> Iterator[str]:
    yield from (name for code, name in UNMOVABLE_TAGS.items() if code in page.tags)
    reader = DirectoryReader(stream)
    reader.read(page.offset, skip=_UNREAD_TAGS)
    if reader.has_flaws:
        yield "damaged tags"
    if any(other.is_reduced or other.subifds for other in chain):
        yield "previews or overviews"


def _full_size(page: Any) -> Any:
    """Previews and masks are no pages; a preview's children may hold the image itself."""
    family = [page, *(child.aspage() for child in page.pages or ())]
    if any(member.is_dng or member.photometric in _MOSAICS for member in family):
        raise FormatError(RAW_REFUSAL)
    return next((member for member in family if not member.is_reduced and not member.is_mask), None)


def _directory(stream: BinaryIO, page: Any) -> Directory:
    return DirectoryReader(stream).read(page.offset, skip=_UNREAD_TAGS)


def _series(tiff: TiffFile, chain: list[Any], description: bytes) -> Any:
    """The array that the file's description declares, as tifffile understands it."""
    try:
        series = max(tiff.series, key=lambda series: series.size)
    except Exception:  # A flawed description costs the axes, not the pages.
        return None
    # Editors copy the description of a stack into a part of it.
    if is_imagej(description):
        may_hide_pages = len(chain) == 1 and series.dataoffset is not None
    else:
        may_hide_pages = not tiff.is_shaped or items_in(description).get("truncated", False)
    return series if may_hide_pages or series.size <= sum(page.size for page in chain) else None


def _one_page(page: Any, later: list[Any], stream: BinaryIO) -> Image:
    image = Image([page], _directory(stream, page))
    if page.imagedepth > 1:
        return replace(image, shape=page.shape, axes=page.axes)
    following = next((other for other in later if not other.is_reduced), None)
    is_masked = following and following.is_mask and following.shaped[2:4] == page.shaped[2:4]
    return replace(image, mask=following) if is_masked else image


def _are_alike(chain: list[Any], pages: list[Any], stream: BinaryIO) -> bool:
    def kind(page: Any) -> tuple:
        palette = page.colormap.tobytes() if page.photometric == PHOTOMETRIC.PALETTE else None
        return page.shaped, page.dtype, page.bitspersample, page.photometric, page.extrasamples, palette

    if len(set(map(kind, pages))) > 1 or any(page.is_mask for page in chain):
        return False
    first = _directory(stream, pages[0])
    for page in pages[1:]:
        if codes := [code for code in _SHARED_TAGS if code in page.tags]:
            directory = _directory(stream, page)
            if any(directory.get(code) != first.get(code) for code in codes):
                return False
    return True


def _stack(series: Any, pages: list[Any], stream: BinaryIO) -> Image:
    first, *later = (_directory(stream, page) for page in pages)
    image = Image(pages, first, (len(pages), *pages[0].shape), "I" + pages[0].axes)
    if any(value != first.get(code) for directory in later for code, value in directory.items()):
        image.left_out.append("the tags of later pages")
    is_described = series and series.size == math.prod(image.shape)
    return _shaped(image, series.shape, series.axes) if is_described else image


def _behind_one_page(series: Any, pages: list[Any], directory: Directory, request: Request) -> Image:
    """ImageJ writes a large stack with only its first page's directory."""
    if len(pages) > 1 or series.dataoffset is None:
        raise FormatError("it holds stacks behind single pages; save each as a TIFF of its own")
    image = Image(pages, directory, offset=series.dataoffset)
    if request.frame is None:
        return _shaped(image, series.shape, series.axes)
    frame = request.frame_among(series.size // pages[0].size)
    return replace(image, offset=series.dataoffset + frame * pages[0].nbytes)


def _shaped(image: Image, shape: tuple[int, ...], axes: str) -> Image:
    page = image.pages[0]
    if len(shape) > MAX_AXES:
        image.left_out.extend([f"its shape in {len(shape)} axes"] * page.is_shaped)
        shape, axes = (math.prod(shape) // page.size, *page.shape), "I" + page.axes
    return replace(image, shape=tuple(map(int, shape)), axes=axes)


def _as_ome(image: Image, xml: bytes, full_size: dict[int, Any], page_count: int) -> Image:
    chosen = {page.offset for page in image.pages}
    sizes = {
        number: (page.imagelength, page.imagewidth, page.samplesperpixel)
        for number, page in full_size.items()
        if page.offset in chosen
    }
    try:
        planes = planes_of(xml, sizes, page_count)
    except (ParseError, ValueError, LookupError, ArithmeticError):
        image.directory.pop(tag.DESCRIPTION, None)
        image.left_out.append("an OME description that does not fit its pages")
        return image
    image.directory[tag.DESCRIPTION] = Value.of_text(planes.xml)
    image.left_out.extend(["its links to the other files of its set"] * planes.has_other_files)
    image = replace(image, pages=[full_size[number] for number in planes.numbers])
    page = image.pages[0]
    return _shaped(image, planes.shape + page.shape, planes.axes + page.axes) if planes.shape else image


def _as_imagej(image: Image, description: bytes, request: Request) -> Image:
    """A description that counts other images than these keeps only its scale."""
    counts = dict(re.findall(rb"(?m)^(images|channels|slices|frames)=(\d+)", description))
    declared = int(counts.pop(b"images", 1)), math.prod(map(int, counts.values()))
    page = image.pages[0]
    present = math.prod(image.shape or page.shape) // page.size
    if max(declared) not in (present, present * page.samplesperpixel):
        if request.frame is None and max(declared) > present == 1 and _is_followed_by_data(page):
            raise EOFError(f"it should have {max(declared)} images")
        description = _IMAGEJ_COUNTS.sub(b"", description)
        for code in tag.IMAGEJ_LENGTHS, tag.IMAGEJ_METADATA:
            image.directory.pop(code, None)
        if request.frame is None and max(declared) > 1:
            image.left_out.append(f"ImageJ's axes, which are for {max(declared)} images")
    image.directory[tag.DESCRIPTION] = Value.of_text(description)
    return image
