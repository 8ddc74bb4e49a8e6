"""The units in which the relevance models compare regions, learned from the training regions."""

import numpy as np

_CHUNK = 2000  # photos in float64 at a time
_LARGEST = 1e6  # beyond this, squared distances have no digits left in float32


def learn(regions: np.ndarray, *, standardize: bool, decorrelation: float) -> tuple[np.ndarray, np.ndarray]:
    """(mean, matrix), for `apply`.

    Standardised, each feature has variance 1. With `decorrelation` d and the correlation matrix R, features
    are then multiplied by ((1 - d) I + d R) ** -1/2, and by the one number that restores their mean variance.
    """
    mean = regions.mean(axis=(0, 1), dtype=np.float64)
    varies = regions.max(axis=(0, 1)) > regions.min(axis=(0, 1))  # any other cannot tell photos apart
    matrix = np.diag(varies.astype(float))
    if not (standardize and varies.any()):
        return mean, matrix

    covariance = np.zeros_like(matrix)
    for start in range(0, len(regions), _CHUNK):
        centred = (regions[start : start + _CHUNK] - mean).reshape(-1, len(mean))
        covariance += centred.T @ centred / (regions.size / len(mean))
    matrix[varies, varies] = np.diag(covariance)[varies] ** -0.5
    if decorrelation:
        variances, axes = np.linalg.eigh(matrix @ covariance @ matrix)
        mixed = 1 - decorrelation + decorrelation * variances
        mixed *= (variances / mixed).sum() / varies.sum()
        matrix = matrix @ (axes / np.sqrt(mixed)) @ axes.T
    return mean, matrix


def apply(regions: np.ndarray, mean: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """float32 (regions - mean) @ matrix"""
    scaled = np.empty(regions.shape, np.float32)
    for start in range(0, len(regions), _CHUNK):
        chunk = (regions[start : start + _CHUNK] - mean) @ matrix
        if not np.abs(chunk).max() < _LARGEST:
            raise ValueError(
                f"a feature is more than {_LARGEST:,.0f} units from its mean in the training regions"
            )
        scaled[start : start + _CHUNK] = chunk
    return scaled
