"""OME-XML, in which a microscope's TIFF says which page is which slice, channel and moment."""

import math
import re
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement, fromstring, tostring

Place = tuple[int, ...]  # A plane's index along each of an image's three outer axes, slowest first.
_ESSENTIAL = {"Image", "Pixels", "Channel", "TiffData", "Plane"}


@dataclass(frozen=True)
class Planes:
    numbers: list[int]  # Those of the pages, in the order of the array.
    shape: tuple[int, ...]  # The axes before those of a page.
    axes: str
    xml: bytes  # True of a file that has just those pages, in that order.
    has_other_files: bool


def is_ome(description: bytes) -> bool:
    return description.rstrip().endswith(b"OME>")


def planes_of(xml: bytes, pages: dict[int, tuple[int, int, int]], page_count: int) -> Planes:
    """What the XML says of some of a file's pages, given as height, width and samples by page number.

    A set of files shares one XML, so it is cut down to these pages. Raises ValueError if it fits none.
    """
    root = _parsed(xml)
    files = {uuid.text for uuid in root.iter("UUID")}
    own_file = root.attrib.pop("UUID", None)
    own_files = files if len(files) == 1 else {own_file}
    numbers: list[int] = []
    grids = set()
    for image in root.findall("Image"):
        pixels = image.findall("Pixels")[0]
        height, width, channels = (int(pixels.attrib[f"Size{axis}"]) for axis in "YXC")
        samples = next((page[2] for page in pages.values() if page[:2] == (height, width)), 1)
        sizes = {axis: int(pixels.attrib[f"Size{axis}"]) for axis in pixels.attrib["DimensionOrder"][:1:-1]}
        sizes["C"] = max(channels // samples, 1)
        places = {
            place: number
            for place, number in _places(pixels, sizes, own_files, page_count).items()
            if pages.get(number, ())[:2] == (height, width)
        }
        if places:
            grids.add(_cut_down(pixels, sizes, samples, sorted(places), first_page=len(numbers)))
            numbers += [places[place] for place in sorted(places)]
        else:
            root.remove(image)
    if sorted(numbers) != sorted(pages):
        raise ValueError("it describes other pages")
    grid = {"R": len(root.findall("Image")), **dict(next(iter(grids)))}
    if len(grids) > 1 or math.prod(grid.values()) != len(numbers):
        grid = {"I": len(numbers)}
    grid = {axis: size for axis, size in grid.items() if size > 1}
    return Planes(numbers, tuple(grid.values()), "".join(grid), _written(root), len(files) > 1)


def _places(pixels: Element, sizes: dict[str, int], own_files: set, page_count: int) -> dict[Place, int]:
    """The page number of each plane in this file."""
    _, middle, inner = sizes.values()
    places: dict[Place, int] = {}
    for run in pixels.findall("TiffData"):
        if (file := run.findtext("UUID")) is None or file in own_files:
            a, b, c = (int(run.get(f"First{axis}", 0)) for axis in sizes)
            start, first_page = (a * middle + b) * inner + c, int(run.get("IFD", 0))
            count = int(run.get("PlaneCount", 1 if "IFD" in run.attrib else page_count))
            for index in range(start, min(start + min(count, page_count), math.prod(sizes.values()))):
                place = index // inner // middle, index // inner % middle, index % inner
                places[place] = first_page + index - start
            if len(places) > page_count:
                raise ValueError("it describes more pages than there are")
    return places


def _cut_down(
    pixels: Element, sizes: dict[str, int], samples: int, places: list[Place], first_page: int
) -> tuple[tuple[str, int], ...]:
    """Rewrites `pixels` for these planes alone, and gives its new sizes."""
    renumbered = {
        axis: {old: new for new, old in enumerate(sorted(set(indices)))}
        for axis, indices in zip(sizes, zip(*places, strict=True), strict=True)
    }

    def renamed(prefix: str, place: Place) -> dict[str, str]:
        return {prefix + axis: str(renumbered[axis][old]) for axis, old in zip(sizes, place, strict=True)}

    channels = pixels.findall("Channel")
    planes = {
        tuple(int(plane.get(f"The{axis}", 0)) for axis in sizes): plane for plane in pixels.findall("Plane")
    }
    pixels[:] = [channels[old] for old in renumbered["C"]] if len(channels) == sizes["C"] else channels
    for number, place in enumerate(places, first_page):
        SubElement(pixels, "TiffData", renamed("First", place), IFD=str(number), PlaneCount="1")
    for place in filter(planes.__contains__, places):
        planes[place].attrib.update(renamed("The", place))
        pixels.append(planes[place])
    for axis, indices in renumbered.items():
        pixels.set(f"Size{axis}", str(len(indices) * (samples if axis == "C" else 1)))
    pixels.attrib.pop("BigEndian", None)
    return tuple((axis, len(indices)) for axis, indices in renumbered.items())


def essential_ome(xml: bytes) -> bytes:
    """Sizes, axes, channels and planes, without people, instruments, titles or remarks."""
    root = _parsed(xml)
    # These annotations declare further axes, such as a lifetime or an angle.
    more_axes = {
        note.get("ID") for note in root.iter("XMLAnnotation") if note.get("Namespace", "").endswith("modulo")
    }

    def prune(parent: Element) -> None:
        parent[:] = [child for child in parent if is_kept(child)]
        for child in parent:
            if child.tag != "XMLAnnotation":
                prune(child)

    def is_kept(element: Element) -> bool:
        is_empty = not (len(element) or element.attrib or element.text)
        declares_axes = any(part.get("ID") in more_axes for part in element.iter())
        return is_empty or element.tag in _ESSENTIAL or declares_axes

    prune(root)
    for image in root.findall("Image"):
        if not re.fullmatch(r"Image:?\d*", image.get("Name", "Image")):
            del image.attrib["Name"]
    return _written(root)


def _parsed(xml: bytes) -> Element:
    """OME's namespace becomes a plain attribute, so that its elements are found and written by bare name."""
    root = fromstring(xml)
    namespace = root.tag.removesuffix("OME")
    for element in root.iter():
        element.tag = element.tag.removeprefix(namespace)
    root.set("xmlns", namespace.strip("{}"))
    return root


def _written(root: Element) -> bytes:
    return tostring(root, "UTF-8", xml_declaration=True)
