"""The MAP partition of a Gaussian Dirichlet process mixture, and indices to judge it by."""

from ._model import Model
from ._score import Fit, log_score
from ._solve import map_partition
from ._validity import Comparison, compare, compare_table

__all__ = ["Comparison", "Fit", "Model", "compare", "compare_table", "log_score", "map_partition"]
