"""The MAP partition of a Gaussian Dirichlet process mixture, and indices to judge it by."""

from ._delta import DeltaTerms, Maximiser, delta, delta_terms, maximize_delta
from ._disc import Disc
from ._estimator import MAPClustering
from ._exact_posterior import ExactPosterior, exact_posterior
from ._model import Model
from ._path import Path, map_path
from ._posterior import Draws, sample_posterior
from ._score import Fit, log_score
from ._solve import map_partition
from ._support import cluster_support
from ._validity import Comparison, compare, compare_table

__all__ = [
    "Comparison",
    "DeltaTerms",
    "Disc",
    "Draws",
    "ExactPosterior",
    "Fit",
    "MAPClustering",
    "Maximiser",
    "Model",
    "Path",
    "cluster_support",
    "compare",
    "compare_table",
    "delta",
    "delta_terms",
    "exact_posterior",
    "log_score",
    "map_partition",
    "map_path",
    "maximize_delta",
    "sample_posterior",
]
