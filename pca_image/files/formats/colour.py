"""Keeping colours the same: conversions to sRGB, and an ICC profile for tags that only PNG can hold."""

import struct
from dataclasses import replace

import imagecodecs
import numpy as np

from pca_image.errors import FormatError
from pca_image.files.formats.appearance import as_shown
from pca_image.files.formats.samples import full_scale, strips
from pca_image.files.metadata.calibration import CMYK, SIGNED_LAB
from pca_image.files.metadata.directory import read_directory
from pca_image.files.metadata.flaws import profile_space
from pca_image.files.metadata.policy import is_adobe_rgb
from pca_image.files.picture import HDR_CURVES, Picture, Tags

# Code points are those of ITU-T H.273, which PNG, AVIF and HEIC share.
BT709, UNSPECIFIED, SRGB_CURVE = 1, 2, 13
_VIDEO_CURVES = {BT709, UNSPECIFIED, 6, 14, 15}  # Viewers show stills with these as they show sRGB.
_GAMMA_OF_CURVE = {4: 2.2, 5: 2.8, 8: 1.0, 17: 2.6}
_D65 = (0.3127, 0.3290)
_P3 = (0.680, 0.320, 0.265, 0.690, 0.150, 0.060)
_SMPTE_C = (*_D65, 0.630, 0.340, 0.310, 0.595, 0.155, 0.070)
# White, red, green and blue, each as x and y: the order of a cHRM chunk.
_CHROMATICITIES = {
    BT709: (*_D65, 0.640, 0.330, 0.300, 0.600, 0.150, 0.060),
    4: (0.310, 0.316, 0.670, 0.330, 0.210, 0.710, 0.140, 0.080),
    5: (*_D65, 0.640, 0.330, 0.290, 0.600, 0.150, 0.060),
    6: _SMPTE_C,
    7: _SMPTE_C,
    9: (*_D65, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046),
    11: (0.314, 0.351, *_P3),
    12: (*_D65, *_P3),
}
PNG_UNIT = 100_000  # gAMA and cHRM hold their numbers times this.


def with_code_points(tags: Tags, primaries: int, curve: int) -> Tags:
    """Adds the code points of decoded AVIF or HEIC pixels, unless they say nothing new."""
    is_srgb = primaries in (BT709, UNSPECIFIED) and curve in {SRGB_CURVE, *_VIDEO_CURVES}
    if is_srgb or (tags.icc and curve not in HDR_CURVES):
        return tags
    primaries = BT709 if primaries == UNSPECIFIED or primaries > 255 else primaries
    curve = SRGB_CURVE if curve == UNSPECIFIED or curve > 255 else curve
    return replace(tags, colour_chunks={"cICP": bytes([primaries, curve, 0, 1])})  # RGB, full range.


def equivalent_profile(tags: Tags, colours: int) -> bytes:
    """The image's own profile, or one that says what its PNG colour chunks say. Empty for sRGB."""
    chunks = tags.colour_chunks
    if tags.icc or colours not in (1, 3) or tags.is_hdr:
        return tags.icc
    srgb = _CHROMATICITIES[BT709]
    chromaticities: tuple[float, ...] = srgb
    gamma = None
    if "cICP" in chunks:
        chromaticities = _CHROMATICITIES.get(chunks["cICP"][0], srgb)
        gamma = _GAMMA_OF_CURVE.get(chunks["cICP"][1])
    elif "sRGB" not in chunks:
        if "cHRM" in chunks:
            chromaticities = tuple(number / PNG_UNIT for number in struct.unpack(">8I", chunks["cHRM"]))
        if exponent := int.from_bytes(chunks.get("gAMA", b"")):
            gamma = PNG_UNIT / exponent
    # A gamma of 2.2 is how PNG writers spell the sRGB curve.
    if np.allclose(chromaticities, srgb, atol=0.001) and abs((gamma or 2.2) - 2.2) < 0.01:
        return b""
    return _made_profile(colours, chromaticities, gamma)


def _made_profile(colours: int, chromaticities: tuple[float, ...], gamma: float | None) -> bytes:
    coded = np.linspace(0, 1, 1024)
    srgb_curve = np.where(coded <= 0.04045, coded / 12.92, ((coded + 0.055) / 1.055) ** 2.4)
    try:
        return imagecodecs.cms_profile(
            "gray" if colours == 1 else "rgb",
            whitepoint=chromaticities[:2],
            primaries=None if colours == 1 else chromaticities[2:],
            gamma=gamma,
            transferfunction=None if gamma else np.rint(srgb_curve * 65535).astype(np.uint16),
        )
    except imagecodecs.CmsError:
        return b""  # The chunks describe no possible colours, so viewers ignore them too.


def to_srgb(picture: Picture) -> Picture:
    """The colours that a viewer would show, for 8-bit and 16-bit grey and RGB. Other pictures stay."""
    picture = as_shown(picture)
    space, profile = picture.space, equivalent_profile(picture.tags, picture.colours)
    if not profile and is_adobe_rgb(read_directory(picture.tags.exif)):
        profile = imagecodecs.cms_profile("adobergb")
    if space is None or profile_space(profile) != space or picture.pixels.dtype not in ("u1", "u2"):
        return picture
    target = _made_profile(1, _CHROMATICITIES[BT709], None) if space == "gray" else None
    converted = _transformed(picture.colour, profile, space, target)
    return picture if converted is None else _untagged(picture.with_colour(converted))


def print_to_srgb(picture: Picture, space: float) -> Picture:
    """Converts CMYK or Lab of 8 or 16 bits, as TIFF lays them out. Further bands are left out."""
    count = 4 if space == CMYK else 3
    if picture.colours < count or picture.pixels.dtype not in ("u1", "u2", "i1", "i2"):
        raise FormatError("CMYK or Lab colours of this depth are not supported; save it as RGB")
    if spots := picture.colours - count:
        picture = picture.leaving_out(f"{spots} extra or spot channel{'s' * (spots > 1)}")
    colour = picture.colour[..., :count].view(f"u{picture.pixels.itemsize}")
    return _from_cmyk(picture, colour) if space == CMYK else _from_lab(picture, colour, space == SIGNED_LAB)


def _from_cmyk(picture: Picture, inks: np.ndarray) -> Picture:
    """Converts ink amounts, 0 being none, through the picture's profile if it has one."""
    rgb, how = _transformed(inks, picture.tags.icc, "cmyk"), "through its profile"
    if rgb is None:
        white = full_scale(inks.dtype)
        rgb, how = np.empty_like(inks[..., :3]), "by the plain formula, as it has no usable profile"
        for rows in strips(picture.height, picture.width):
            light = 1 - inks[rows] / white
            rgb[rows] = np.rint(light[..., :3] * light[..., 3:] * white)
    return _untagged(picture.with_colour(rgb)).losing("CMYK inks", f"converted from CMYK to sRGB {how}")


def _from_lab(picture: Picture, lab: np.ndarray, is_signed: bool) -> Picture:
    """Converts CIELAB under D50: L* from 0 to 100, a* and b* from -128 to 127."""
    middle = 2 ** (8 * lab.itemsize - 1) * is_signed
    lab = lab ^ np.array([0, middle, middle], lab.dtype)
    if lab.itemsize == 2:  # TIFF counts 256 to a unit of a* and b*, and ICC 257.
        lab[..., 1:] += np.minimum(lab[..., 1:] >> 8, 65535 - lab[..., 1:])
    rgb = _transformed(lab, imagecodecs.cms_profile("lab4"), "lab")
    assert rgb is not None
    return _untagged(picture.with_colour(rgb)).losing("Lab colours", "converted from Lab to sRGB")


def _untagged(picture: Picture) -> Picture:
    return replace(picture, tags=replace(picture.tags, icc=b"", colour_chunks={}))


def _transformed(
    colour: np.ndarray, profile: bytes, space: str, grey_target: bytes | None = None
) -> np.ndarray | None:
    """None if the profile is damaged, or is not for these colours. Viewers ignore such a one too."""
    if profile_space(profile) != space:
        return None
    try:
        converted = imagecodecs.cms_transform(
            colour.reshape(-1, 1, *colour.shape[2:]),
            profile,
            grey_target or imagecodecs.cms_profile("srgb"),
            colorspace=space,
            planar=False,
            outcolorspace="gray" if grey_target else "rgb",
            # The shortcut is a coarse table, which bends colours near the edge of sRGB.
            flags=imagecodecs.CMS.FLAGS.NOOPTIMIZE if space != "cmyk" else 0,
        )
    except imagecodecs.CmsError:
        return None
    return converted.reshape(colour.shape[:2] + converted.shape[2:])
