"""The measure that every choice of the encoder minimises: bits, with squared error counted in bits too."""

import numpy as np

KNEE = 12.0
BITS_PER_OCTAVE = 0.75


def log_terms(coefficients: np.ndarray) -> np.ndarray:
    """A smooth stand-in for each coefficient's cost, in units of BITS_PER_OCTAVE.

    A small coefficient is dropped and costs its square; a large one costs its logarithm in bits.
    """
    terms = coefficients * coefficients
    terms *= KNEE
    terms += 1
    return np.log2(terms, out=terms)


def vector_costs(coefficients: np.ndarray) -> np.ndarray:
    """The cost in bits of each row."""
    return log_terms(coefficients) @ np.full(coefficients.shape[-1], BITS_PER_OCTAVE, np.float32)
