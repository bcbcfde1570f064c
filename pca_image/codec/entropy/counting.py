"""A reader that says where the bits went."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from pca_image.codec.entropy.coder import Prediction, Reader, code_lengths
from pca_image.codec.entropy.network import Network


class CountingReader(Reader):
    """Adds up the bits that each topic takes."""

    def __init__(self, networks: Mapping[str, Network], data: bytes) -> None:
        super().__init__(networks, data)
        self.bits: dict[object, float] = defaultdict(float)

    def symbols(self, prediction: Prediction, symbols: np.ndarray | None) -> np.ndarray:
        symbols = super().symbols(prediction, symbols)
        self.bits[self.topic] += float(code_lengths(prediction.probabilities, symbols).sum())
        return symbols

    def run(self, table: np.ndarray, count: int, symbols: np.ndarray | None) -> np.ndarray:
        symbols = super().run(table, count, symbols)
        self.bits[self.topic] -= float(np.log2(table / table.sum() + 2**-24).take(symbols).sum())
        return symbols

    def uniform(self, sizes: np.ndarray, values: np.ndarray | None) -> np.ndarray:
        self.bits[self.topic] += float(np.log2(sizes).sum())
        return super().uniform(sizes, values)
