"""The range coder, as a writer and a reader with the same methods."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, NamedTuple

import constriction
import numpy as np

from pca_image.codec.entropy.network import Network, Shared
from pca_image.errors import FormatError

# An array or a number when writing, None when reading.
Known = Any

CATEGORICAL = constriction.stream.model.Categorical(perfect=False)
UNIFORM = constriction.stream.model.Uniform()
ODDS_TYPE = np.float64  # In float32, the library's rounding can leave the last symbol no probability.
WORD = np.dtype(">u4")


class Prediction(NamedTuple):
    """The odds (n, symbols) of the next symbols, with the network and features that gave them."""

    odds: np.ndarray
    name: str = ""
    features: np.ndarray | None = None


class Coder(ABC):
    def __init__(self, networks: Mapping[str, Network]) -> None:
        self.networks = networks
        self.topic: object = None  # What is being coded, for whoever counts where the bits go.

    def predict(self, name: str, features: np.ndarray, shared: Shared | None = None) -> Prediction:
        return Prediction(self.networks[name].odds(features, shared), name, features)

    def choice(
        self, name: str, features: np.ndarray, symbols: Known, shared: Shared | None = None
    ) -> np.ndarray:
        """Codes one symbol for each row of features, with the odds that the named network gives."""
        return self.symbols(self.predict(name, features, shared), symbols)

    def number(self, limit: int, value: Known) -> int:
        """Codes one whole number from 0 to `limit`, all equally likely."""
        if limit == 0:
            return 0
        return int(self.uniform(np.array([limit + 1]), None if value is None else np.array([value]))[0])

    @abstractmethod
    def symbols(self, prediction: Prediction, symbols: Known) -> np.ndarray:
        """Codes one symbol for each row of odds."""

    @abstractmethod
    def uniform(self, sizes: np.ndarray, values: Known) -> np.ndarray:
        """Codes values below `sizes`, which run from 2 to 2**20."""


class Writer(Coder):
    def __init__(self, networks: Mapping[str, Network]) -> None:
        super().__init__(networks)
        self._encoder = constriction.stream.queue.RangeEncoder()

    def symbols(self, prediction: Prediction, symbols: Known) -> np.ndarray:
        symbols = symbols.astype(np.int32, copy=False)
        if len(symbols):
            self._encoder.encode(symbols, *_model_of(prediction.odds))
        return symbols

    def uniform(self, sizes: np.ndarray, values: Known) -> np.ndarray:
        values = values.astype(np.int32, copy=False)
        self._encoder.encode(values, UNIFORM, sizes.astype(np.int32, copy=False))
        return values

    def finish(self) -> bytes:
        return self._encoder.get_compressed().astype(WORD).tobytes()


class Reader(Coder):
    def __init__(self, networks: Mapping[str, Network], data: bytes | memoryview) -> None:
        super().__init__(networks)
        if len(data) % WORD.itemsize:
            raise FormatError("the file is damaged: a coded stream is not a whole number of words")
        self._decoder = constriction.stream.queue.RangeDecoder(np.frombuffer(data, WORD).astype(np.uint32))

    def symbols(self, prediction: Prediction, symbols: Known) -> np.ndarray:
        if not len(prediction.odds):
            return np.zeros(0, np.int32)
        model, *rows = _model_of(prediction.odds)
        return self._decode(model, rows[0] if rows else len(prediction.odds))

    def uniform(self, sizes: np.ndarray, values: Known) -> np.ndarray:
        return self._decode(UNIFORM, sizes.astype(np.int32, copy=False))

    def _decode(self, model: Any, parameters: np.ndarray | int) -> np.ndarray:
        try:
            return self._decoder.decode(model, parameters)
        except AssertionError as error:  # How constriction reports data that no encoder writes.
            raise FormatError("the file is damaged: a coded stream is invalid") from error


def _model_of(odds: np.ndarray) -> tuple:
    """One row of odds that is broadcast to many becomes a single table, which codes several times faster."""
    if odds.strides[0] == 0:
        return (constriction.stream.model.Categorical(odds[0].astype(ODDS_TYPE), perfect=False),)
    return CATEGORICAL, odds.astype(ODDS_TYPE)


def code_lengths(odds: np.ndarray, symbols: np.ndarray) -> np.ndarray:
    """The bits that each symbol takes. The coder gives no symbol less than 2**-24."""
    chosen = odds.ravel().take(np.arange(0, odds.size, odds.shape[1]) + symbols)
    return -np.log2(chosen / (odds @ np.ones(odds.shape[1], np.float32)) + np.float32(2**-24))
