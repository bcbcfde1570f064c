"""Step 2: one channel's patches as vectors, and their principal components."""

import numpy as np

from pca_image.analysis.teaching.patch_model import components_for, cumulative_shares
from pca_image.codec.interface import FULL_SCALE
from pca_image.demo.drawing import as_bytes, drawn, drawn_basis
from pca_image.demo.images import model_of
from pca_image.demo.question import Answer, Question

MOST_EIGENPATCHES = 64
MILESTONES = (0.8, 0.95, 0.99)


def answer(question: Question) -> Answer:
    side = question.patch_side()
    model = model_of(question.image(), side, question.color())
    channel = question.whole("channel", 0, len(model.planes) - 1)
    plane, mean = model.planes[channel], model.means[channel, 0]
    vector = mean + model.centred[channel, model.index_at(*question.pixel())]
    cumulative = cumulative_shares(model.eigenvalues[channel])

    def in_grey(values: np.ndarray) -> Answer:
        """Colour components have no fixed range, so the channel's own runs from black to white."""
        return drawn(as_bytes((values - plane.min()) * (FULL_SCALE / max(np.ptp(plane), 1))))

    return {
        "channel_names": model.channel_names,
        "weights": model.axes[channel].tolist(),
        "count": model.centred.shape[1],
        "plane": in_grey(plane),
        "patch": in_grey(vector.reshape(side, side)),
        "vector": vector.tolist(),
        "mean": in_grey(mean.reshape(side, side)),
        "mean_range": [float(mean.min()), float(mean.max())],
        "eigenpatches": drawn_basis(model.bases[channel, :MOST_EIGENPATCHES]),
        "eigenvalues": model.eigenvalues[channel].tolist(),
        "shares": np.diff(cumulative, prepend=0).tolist(),
        "cumulative": cumulative.tolist(),
        "needed": [{"share": share, "k": components_for(share, cumulative)} for share in MILESTONES],
    }
