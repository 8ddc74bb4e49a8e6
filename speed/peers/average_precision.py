"""Print the seconds that scikit-learn takes for the mAP of SCORES.npy against TRUTH.npy, and that mAP."""

import sys
import time

import numpy as np
from sklearn.metrics import average_precision_score

scores, truth = map(np.load, sys.argv[1:])  # (words, photos), which is its best case
start = time.perf_counter()
precisions = [average_precision_score(wanted, row) for wanted, row in zip(truth, scores, strict=True)]
print(time.perf_counter() - start, np.mean(precisions))
