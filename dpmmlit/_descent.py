"""Move one point at a time to where it scores best, until no move helps."""

import numpy as np

from ._clusters import alone, distance, pull, rebuild, shift
from ._compiled import STOP, kernel
from ._score import Terms

REACH = 0.7  # a point is on a border if a rival cluster comes within this many nats
BORDER_SWEEPS = 40  # sweeps of the borders alone between two full sweeps
UNTIL_DONE = 100_000  # full sweeps; reached only if rounding makes the moves cycle


@kernel
def _screen(m: int, size: np.ndarray, least_rho: float) -> tuple[float, float]:
    """A point at distance r gains at most lead - stiffness r² by joining a cluster of size m."""
    if m == 0 or m + 1 == len(size):
        return -np.inf, 0.0
    return size[m + 1] - size[m], (m + least_rho) / (m + 1 + least_rho) / 2


@kernel
def descend(
    y: np.ndarray,
    weights: np.ndarray,
    labels: np.ndarray,
    sizes: np.ndarray,
    centres: np.ndarray,
    terms: Terms,
    full_sweeps: int,
    watch: np.ndarray,
) -> tuple[int, float, float]:
    """Improve `labels` in place; return the number of clusters, the gain and the work done.

    It ends on a full sweep that moves nothing, or after `full_sweeps` of them. `sizes` and
    `centres` need a row for each point, and are left describing the result.
    """
    n, d = y.shape
    size, opening, rho, prior = terms
    least_rho = rho[0]
    for k in range(d):
        least_rho = min(least_rho, rho[k])
    lead, stiffness = np.empty(len(sizes)), np.empty(len(sizes))
    border, rivals = np.empty(n, np.int64), np.empty(n, np.int64)
    gain = work = 0.0
    moved, count = True, 0
    while moved:
        count = live = rebuild(y, weights, labels, sizes, centres, terms)
        if full_sweeps == 0:
            break
        full_sweeps -= 1
        for c in range(count):
            lead[c], stiffness[c] = _screen(sizes[c], size, least_rho)
        work += n * (count + 12) * (d + 6)
        n_border = 0
        for sweep in range(1 + BORDER_SWEEPS):
            moves = 0
            work += n_border * 6 * (d + 6)
            for place in range(n_border if sweep else n):
                if watch[STOP]:
                    return count, gain, work
                i = border[place] if sweep else place
                w, own = weights[i], labels[i]
                m = sizes[own]
                if m == w:
                    stay = opening[live - 1] + size[w] - alone(y, i, w, prior, rho)
                else:
                    stay = size[m] - size[m - w] + pull(y, i, -w, centres, own, m, rho)

                best, rival = stay - REACH * w, -1
                if sweep:
                    c = rivals[place]
                    other = sizes[c]
                    if other:
                        best = size[other + w] - size[other] - pull(y, i, w, centres, c, other, rho)
                        rival = c
                else:
                    for c in range(count):
                        hope = w * (lead[c] - stiffness[c] * distance(y, i, centres, c))
                        if hope > best and c != own:
                            other = sizes[c]
                            value = size[other + w] - size[other]
                            value -= pull(y, i, w, centres, c, other, rho)
                            if value > best:
                                best, rival = value, c
                    if rival >= 0:
                        border[n_border], rivals[n_border] = i, rival
                        n_border += 1
                    if m > w and count < len(sizes) and opening[live] + size[w] > stay:
                        value = opening[live] + size[w] - alone(y, i, w, prior, rho)
                        if value > max(best, stay):
                            n_border -= rival >= 0
                            best, rival = value, count

                if best <= stay + 1e-10 + 1e-13 * abs(stay):
                    continue
                if rival == count:
                    count += 1
                    live += 1
                else:
                    rivals[place if sweep else n_border - 1] = own
                live -= m == w
                labels[i] = rival
                for c, change in ((own, -w), (rival, w)):
                    shift(y, i, change, sizes, centres, c, prior, rho)
                    lead[c], stiffness[c] = _screen(sizes[c], size, least_rho)
                gain += best - stay
                moves += 1
            if sweep == 0:
                moved = moves > 0
            if moves == 0:
                break
    return count, gain, work
