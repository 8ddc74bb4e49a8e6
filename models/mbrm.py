"""The Multiple Bernoulli Relevance Model.

S. L. Feng, R. Manmatha and V. Lavrenko, "Multiple Bernoulli Relevance Models for Image and Video Annotation",
CVPR 2004. Each word is present or absent, however often it occurs and however long the annotation is:

    P(w | J) = (mu * [w is in J] + N_w) / (mu + N)

for N training photos, of which N_w have the word. `relevance.py` has the image side.
"""

from typing import ClassVar

import numpy as np
from scipy import sparse

from .base import Grid, Limits
from .crm import CRM
from .relevance import RelevanceModel


class MBRM(RelevanceModel):
    """The parameters are those of `CRM`. `smoothing` is mu / (mu + N), which means the same at any N."""

    tuning_grid: ClassVar[Grid] = CRM.tuning_grid
    tuning_limits: ClassVar[Limits] = CRM.tuning_limits

    def _word_model(self, counts: sparse.csr_array) -> tuple[sparse.csr_array, np.ndarray]:
        counts.data[:] = 1
        return counts, np.asarray(counts.mean(axis=0))
