"""The parts of a model, in the order in which they depend on each other."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from pca_image.codec.adaptive.post_filter import BASIS, LEVELS, TWO_CHANNELS
from pca_image.codec.model import DEFAULT, EXTENDS, FORMAT, THOROUGH, Model
from pca_image.codec.options import Options
from tools.refit import ac_prediction, bases, coding, conditional, post_filter, probabilities
from tools.refit.examples import varied

LEAST_PICTURES = 9  # One for each way of encoding.


class Recipe:
    def __init__(self, pictures: list[np.ndarray], patience: float, base: Model | None) -> None:
        self._pictures, self._patience = pictures, patience
        self.model = Model({**(base.arrays if base else {}), FORMAT: np.array(2, np.uint8)})

    def fit_directional_bases(self) -> None:
        self._add(bases.fit_bases(coding.planes_of(self._varied(280, seed=0), colour_every=0)))

    def fit_textbook_networks(self) -> None:
        examples = coding.textbook_symbols(self._varied(110, seed=1), self.model)
        self._add(probabilities.fit_networks(examples, self._patience))

    def fit_ac_prediction(self) -> None:
        outlines = coding.outlines(self._varied(210, seed=11), self.model)
        self._add(ac_prediction.fit_network(outlines, self._patience))

    def fit_conditional_bases(self) -> None:
        """Twice, since the first classes change how pictures are best cut."""
        for count, seed in (280, 10), (560, 20):
            planes = coding.planes_of(self._varied(count, seed), colour_every=4)
            rounds = max(round(8 * min(self._patience, 1)), 2)
            self._add(conditional.fit_classes(conditional.collect(planes, self.model), self.model, rounds))

    def fit_quick_networks(self) -> None:
        self._fit_networks(self._varied(350, seed=2), coding.QUICK, [1, 2, TWO_CHANNELS])

    def fit_thorough_networks(self) -> None:
        self._fit_networks(self._varied(210, seed=3), coding.THOROUGH, [THOROUGH])

    def _fit_networks(self, pictures: coding.Pictures, ways: list[Options], levels: Iterable[int]) -> None:
        """Those of the probabilities and of the post-filter, to what these ways of encoding give."""
        symbols: probabilities.Examples = defaultdict(list)
        decoded = [post_filter.example(*pair) for pair in coding.coded(pictures, ways, self.model, symbols)]
        self._add(probabilities.fit_networks(symbols, self._patience))
        if BASIS not in self.model.arrays:
            self._add({BASIS: post_filter.fit_basis(decoded)})
        for stage in {stage.network: stage for level in levels for stage in LEVELS[level]}.values():
            self._add(post_filter.fit_stage(decoded, stage, self.model, self._patience))

    def _varied(self, count: int, seed: int) -> coding.Pictures:
        return varied(self._pictures, max(int(count * min(self._patience, 1)), LEAST_PICTURES), seed)

    def _add(self, arrays: dict[str, np.ndarray]) -> None:
        self.model = Model({**self.model.arrays, **arrays})


def save(model: Model, base: Model | None, folder: Path) -> Path:
    """Adds the model to a folder of models, less what it shares with `base`, as the encoder's model."""
    arrays = dict(model.arrays)
    if base:
        arrays[EXTENDS] = np.frombuffer(bytes.fromhex(base.id), np.uint8)
    model_id = Model(arrays).id
    own = {
        name: array
        for name, array in arrays.items()
        if not np.array_equal(array, base and base.arrays.get(name))
    }
    folder.mkdir(parents=True, exist_ok=True)
    np.savez_compressed(path := folder / f"{model_id}.npz", allow_pickle=False, **own)
    (folder / DEFAULT).write_text(f"{model_id}\n")
    return path
