"""Step 9: each whole picture is one vector, and a component is a way in which pictures differ."""

from functools import cache

import numpy as np

from pca_image.analysis.teaching.vector_model import VectorModel
from pca_image.codec.interface import FULL_SCALE
from pca_image.demo.drawing import as_bytes, drawn, drawn_basis
from pca_image.demo.library import digits
from pca_image.demo.question import Answer, Question

COMPONENTS_SHOWN = 16
FARTHEST_MOVE = 30  # In tenths of a standard deviation.
MOST_PLOTTED = 400
FULL_INK = 16


def answer(question: Question) -> Answer:
    (pictures, labels), model = digits(), _model()
    starts = np.array([model.mean, *pictures[:10]])  # The set begins with 0 to 9.
    start = starts[question.whole("start", 0, len(starts) - 1)]
    index = question.whole("component", 1, COMPONENTS_SHOWN) - 1
    weight = question.whole("move", -FARTHEST_MOVE, FARTHEST_MOVE) / 10 * np.sqrt(model.eigenvalues[index])
    moved = start + weight * model.components[index]
    k = question.whole("k", 0, start.size)
    axes = [index, int(index == 0)]  # Plotted against the strongest other component.
    return {
        "count": len(pictures),
        "starts": list(map(_in_ink, starts)),
        "moved": _in_ink(moved),
        "weight": weight,
        # Negated, so that dark means more ink here too.
        "components": drawn_basis(-model.components[:COMPONENTS_SHOWN].reshape(COMPONENTS_SHOWN, -1)),
        "shares": model.shares[:COMPONENTS_SHOWN].tolist(),
        "rebuilt": list(map(_in_ink, model.rebuilt(starts, k))),
        "retained": model.cumulative[:k].max(initial=0),
        "plot": {
            "components": [axis + 1 for axis in axes],
            "points": model.scores(pictures[:MOST_PLOTTED])[:, axes].round(2).tolist(),
            "labels": labels[:MOST_PLOTTED].tolist(),
            "path": model.scores(np.array([start, moved]))[:, axes].tolist(),
        },
    }


@cache
def _model() -> VectorModel:
    return VectorModel(digits()[0])


def _in_ink(picture: np.ndarray) -> Answer:
    return drawn(as_bytes(FULL_SCALE * (1 - picture / FULL_INK)))
