"""The measure that every choice of the encoder minimises: bits, with squared error counted in bits too."""

import numpy as np

from pca_image.codec.entropy.network import MANTISSA_BITS

KNEE = np.float32(1 / 16)  # In squared steps.
BITS_PER_OCTAVE, MISS_BITS = 0.75, 4
OCTAVE = 1 << MANTISSA_BITS
BITS_PER_TERM = BITS_PER_OCTAVE / OCTAVE


def log_terms(coefficients: np.ndarray) -> np.ndarray:
    """A stand-in for each coefficient's cost, in units of BITS_PER_TERM.

    A small coefficient is dropped and costs its square; a large one costs its logarithm in bits. That is
    log2(1 + square / KNEE) octaves, which are read off a float's bits in a quarter of the time.
    Rounding adds the squared distance to a whole number.
    """
    work = np.square(coefficients, dtype=np.float32)
    work += KNEE
    octaves = work.view(np.int32)
    octaves -= KNEE.view(np.int32)
    terms = octaves.astype(np.float32)
    np.rint(coefficients, out=work)
    work -= coefficients
    work *= work
    work *= MISS_BITS / BITS_PER_TERM
    terms += work
    return terms


def vector_costs(coefficients: np.ndarray) -> np.ndarray:
    """The cost in bits of each row."""
    return log_terms(coefficients) @ np.full(coefficients.shape[-1], BITS_PER_TERM, np.float32)
