"""An array that is ready to be encoded, with all of its header that does not depend on the coder."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pca_image.codec import container
from pca_image.codec.exact import to_bytes
from pca_image.codec.figures import Errors, explained_share
from pca_image.codec.header import Header
from pca_image.codec.model import default_model_id
from pca_image.codec.samples import split_alpha
from pca_image.codec.search import survey
from pca_image.codec.search.targets import Attempt
from pca_image.codec.tiles import check_tiles


@dataclass(frozen=True)
class Source:
    original: np.ndarray
    header: Header
    sample: np.ndarray  # Some ordinary samples.
    likeness: list[float]  # Of each coded axis to one of bands.
    max_pixels: float = math.inf

    @classmethod
    def of(
        cls,
        pixels: np.ndarray,
        alpha: bool = False,
        no_data: float | None = None,
        max_pixels: float = math.inf,
        picture_axes: tuple[int, int] | None = None,
    ) -> "Source":
        mark = survey.no_data_of(no_data, pixels.dtype)
        hidden = survey.hidden_colour(pixels) if alpha and pixels.shape[-1] <= survey.FEW_BANDS else None
        colour = split_alpha(pixels, alpha)[0]
        if hidden is not None and pixels.itemsize > 1:  # What nobody sees must not set the range.
            colour = np.ma.masked_array(colour, np.broadcast_to(pixels[..., -1:] == 0, colour.shape))
        found = survey.survey(colour, mark)
        axes, likeness = survey.picture_axes_of_bands(pixels.shape), [0.0] * pixels.ndim
        if axes is None or (alpha and axes != (0, 1)):
            likeness = survey.band_likeness(pixels, found)
            axes = picture_axes or survey.picture_axes(pixels.shape, likeness, alpha)
        header = Header(
            pixels.shape,
            pixels.dtype,
            bool(alpha),
            found.offset,
            found.peak,
            default_model_id(),
            step=1,
            tile=(),
            picture_axes=axes,
            limits=found.limits,
            no_data=mark,
            masked=np.ma.isMaskedArray(pixels),
            hidden=b"" if hidden is None else to_bytes(hidden),
        )
        return cls(pixels, header, found.sample, [likeness[axis] for axis in header.order], max_pixels)

    @cached_property
    def pixels(self) -> np.ndarray:
        """In coded order."""
        return self.original.transpose(self.header.order)

    @property
    def is_picture(self) -> bool:
        return len(self.header.shape) <= 3 and self.header.channels <= survey.FEW_BANDS

    @property
    def is_drawable(self) -> bool:
        """Whether the coders of flat artwork can take it."""
        return self.is_picture and self.header.dtype.char in "B?" and not self.header.masked

    def header_for(self, **fields: object) -> Header:
        header = replace(self.header, **fields)  # type: ignore[arg-type]
        check_tiles(header, self.max_pixels)
        return header

    def attempt(
        self,
        header: Header,
        shared: container.Sections,
        tiles: list[container.Sections],
        errors: Errors | None,
        retained: float | None = None,
    ) -> Attempt:
        """The file, which remembers its `errors` if they were measured."""
        if errors is not None:
            retained = explained_share(errors, self.sample, header) if retained is None else retained
            header = replace(
                header, psnr=errors.psnr, retained_variance=retained, largest_error=errors.largest
            )
        return Attempt(container.pack(header, shared, tiles), header.psnr or 0.0)
