"""The adaptive encoder over a whole image."""

from collections.abc import Sequence

import numpy as np

from pca_image.codec import container
from pca_image.codec.canvas import Canvas
from pca_image.codec.model import Model
from pca_image.codec.options import Options
from pca_image.codec.search.encoding import encode_tile
from pca_image.codec.search.image import Image
from pca_image.codec.search.perceptual import perceptual_steps
from pca_image.codec.search.plan import Plan, make_plan
from pca_image.codec.tiles import windows
from pca_image.workers import Workers


class AdaptiveEncoder:
    def __init__(self, image: Image, options: Options, model: Model, workers: Workers) -> None:
        self._image, self._options, self._model, self._workers = image, options, model, workers
        self._windows = windows(image.header)
        self.forget_analysis()

    def forget_analysis(self) -> None:
        """Makes the next `write` plan every tile afresh, for its own step."""
        self._plans: Sequence[Plan | None] = [None] * len(self._windows)

    def write(self, step: float, canvas: Canvas | None) -> tuple[container.Sections, Sequence[bytes], float]:
        """The shared sections, the tiles' streams, and with a canvas to paint, the retained variance."""

        def write_tile(index: int) -> tuple[bytes, np.ndarray | None, Plan]:
            window = self._windows[index]
            planes = self._image.planes(window, step)
            plan = self._plans[index] or self.plan(planes, step)
            encoded = encode_tile(planes, self._model, self._options, self._image.header.post_filter, plan)
            if canvas is None:
                return encoded.stream, None, plan
            stream, tile, moments = encoded.stream, encoded.tile, _moments(planes, encoded.dropped_energy())
            del encoded, planes
            canvas.paint_adaptive(window, tile)
            return stream, moments, plan

        written = self._workers.map(write_tile, range(len(self._windows)))
        streams, moments, self._plans = zip(*written, strict=True)
        return {}, streams, 1.0 if canvas is None else _retained_variance(np.array(moments))

    def plan(self, planes: np.ndarray, step: float) -> Plan:
        steps = (
            perceptual_steps(planes, self._image.axes, step) if self._options.tune == "perceptual" else None
        )
        return make_plan(planes, self._model, self._options, steps)


def _moments(planes: np.ndarray, dropped: float) -> np.ndarray:
    """(4, channels): the count, the mean, the energy about it, and a share of the dropped energy."""
    flat = planes.reshape(len(planes), -1)
    mean = flat.mean(axis=1)
    centred = flat - mean[:, None]
    return np.array(
        np.broadcast_arrays(flat.shape[1], mean, np.vecdot(centred, centred), dropped / len(flat))
    )


def _retained_variance(moments: np.ndarray) -> float:
    count, mean, energy, dropped = moments.swapaxes(0, 1)
    between_tiles = count * (mean - np.average(mean, axis=0, weights=count)) ** 2
    total = energy.sum() + between_tiles.sum()
    # Less than this is the rounding noise of a constant image.
    return (
        float(np.clip(1 - dropped.sum() / total, 0, 1))
        if total > 1e-10 * (count * (1 + mean**2)).sum()
        else 1.0
    )
