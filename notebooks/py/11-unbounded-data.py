# %% [markdown]
# # 11. Unbounded data
#
# With bounded support, MAP clusters are few and all of them are large (Corollary 4). Is that condition only a convenience of the proof? The paper gives two laws to show that it is not. For the exponential law the number of clusters grows for ever, and for a law with widely spaced atoms, singletons never stop appearing. Both examples need a small repair, and both conclusions survive it.

# %%
from collections import Counter
from fractions import Fraction
from math import lgamma, log

import numpy as np
import pandas as pd
from scipy import stats
from scipy.optimize import minimize_scalar

import dpmmlit as dl
from dpmmlit import plots, widgets

P = stats.expon()


# %% [markdown]
# ## The exponential law has no finite maximiser (§3.2)
#
# > For $P = \mathrm{Exp}(1)$ and any σ², every finite partition can be improved.
#
# **Proof.** A maximiser would consist of intervals, the last of them a half-line. The exponential law has no memory, so that half-line is a shifted copy of the whole, with less mass. Cut it at a distance $w$ from its start. The far part has the share $p = e^{-w}$, and the two parts' means differ by $w/(1 - p)$. By [eq. (7)](06-the-function-delta.ipynb), for each unit of the half-line's mass Δ gains
#
# $$h(w) = \frac{w^2\, p}{2\sigma^2 (1 - p)} + p \ln p + (1 - p)\ln(1 - p). \tag{11.1}$$
#
# For large $w$ this is about $p\,(w^2/2\sigma^2 - w - 1)$. A square beats a line, so some cut gains. ∎
#
# The paper argues differently, at σ² = 4, by halving long intervals. That step works only for a much smaller σ² ([corrections](15-corrections.ipynb)). At σ² = 4 the cut that pays is far out, and the gain is minute.


# %%
def gain(w, variance):
    p = np.exp(-w)
    return w**2 * p / (2 * variance * (1 - p)) + p * np.log(p) + (1 - p) * np.log1p(-p)


for w in (np.log(2), 3, 8, 10):
    assert np.isclose(gain(w, 4), dl.delta(P, [w], 4) - dl.delta(P, [], 4))
    print(f"A cut at {w:5.2f} changes Δ by {gain(w, 4):+.6f}")


# %% [markdown]
# **Sketch.** If infinitely many cells are allowed, then after the best first cut, what remains is the same problem again. So the best partition has infinitely many cells **of one width** $w$. Its gains add up to $h(w)(1 + p + p^2 + \cdots) = h(w)/(1 - e^{-w})$, and we need only maximise that.


# %%
def width(variance):
    return minimize_scalar(lambda w: gain(w, variance) / np.expm1(-w), bounds=(0.1, 12)).x


for variance in (4, 1, 0.04):
    best = dl.maximize_delta(P, variance)
    assert np.allclose(np.diff([0, *best.cells[:2]]), width(variance), atol=1e-3)
    assert best.tail_mass < 1e-8
    print(f"σ² = {variance}: width {width(variance):.3f}, supremum of Δ {best.delta:.6f}")

# %% [markdown]
# `maximize_delta` finds the same widths with no knowledge of the trick. It has to stop somewhere, and no computation could tell whether the cuts really end there. So it reports the mass that it left uncut, as `tail_mass`.
#
# ## Theorem 6
#
# > For $P = \mathrm{Exp}(1)$, $\alpha = T = 1$ and $\sigma^2 < 1/(32 \ln 2) \approx 0.045$, the number of clusters in the MAP tends to infinity almost surely.
#
# **Sketch.** A cluster that holds many points cannot be very long, or a cut like (11.1) would raise its score in proportion to its size. As $n$ grows, the well-populated stretch of the axis grows without limit, and it takes more and more short clusters to cover it.
#
# The largest of $n$ points lies near $\ln n$, so we expect about $(\ln n)/w$ clusters. Those are the dotted lines, and the dots are exact MAPs of four samples.

# %%
rows = []
for seed in range(4):
    x = np.random.default_rng(seed).exponential(size=1_000_000)
    for n in (100, 1000, 10_000, 100_000, 1_000_000):
        rows += [(n, v, dl.map_partition(x[:n], dl.Model(v)).n_clusters) for v in (0.04, 1, 4)]
runs = pd.DataFrame(rows, columns=["n", "σ²", "clusters in the MAP"])
medians = runs.groupby(["σ²", "n"]).median().squeeze()
assert medians[0.04].diff().min() > 0 and medians[1][1_000_000] > medians[1][100]

# %%
ax = plots.spread(runs, "n", "clusters in the MAP", by="σ²", xscale="log")
for variance, colour in zip((0.04, 1, 4), plots.COLOURS, strict=False):
    ax.plot([100, 1e6], np.log([100, 1e6]) / width(variance), ":", color=colour)
ax.figure


# %% [markdown]
# At σ² = 0.04, which the theorem covers, the count climbs steadily, a little under its line, because the outermost cells hold too few points to pay for a centre. It climbs at σ² = 1 as well. At σ² = 4 the first cut is due at 10, beyond which lie only 45 points in a million, and it has barely begun to pay for a new centre. The sketch never used the size of σ², so we **conjecture** that Theorem 6 holds for every σ².


# %%
def draw(variance):
    fit = dl.map_partition(x[:100_000], dl.Model(variance))
    title = f"σ² = {variance:g}: {fit.n_clusters} clusters, with Δ's cuts dashed"
    ax = plots.clusters(x[:100_000], fit.labels, title=title)
    for cut in np.arange(0, x[:100_000].max(), width(variance))[1:]:
        ax.axvline(cut, color="black", linestyle="--", linewidth=0.7)
    return ax


widgets.Slider(draw, [0.01, 0.02, 0.04, 0.1, 0.25, 0.5, 1, 2, 4], start=0.25)

# %% [markdown]
# ## Theorem 5
#
# > Let $\alpha = T = \Sigma = 1$, and let $X = 18^M$, where $M$ is geometric: $P(M = j) = q(1 - q)^j$ for $j = 0, 1, \dots$, with $q = 1/36$. Then almost surely, for infinitely many $n$, the MAP has a cluster of one point.
#
# **Proof.** Call $x_n$ a *record* if it exceeds all earlier points, so that it is at least 18 times as large as any. Suppose that it shares a cluster with $m$ of them, whose sum is $S \le m x_n/18$. Split it off. By [(2.2)](02-the-model.ipynb) the quadratic terms gain
#
# $$\frac{x_n^2}4 + \frac{S^2}{2(m + 1)} - \frac{(x_n + S)^2}{2(m + 2)} \;\ge\; x_n^2\Big(\frac14 - \frac{1 + m/9}{2(m + 2)}\Big) \;\ge\; \frac{7}{108}\, x_n^2,$$
#
# and the other terms lose at most $\ln n + \frac12\ln 2$. So a record is alone in the MAP whenever
#
# $$\tfrac{7}{108}\, x_n^2 > \ln n + \tfrac12 \ln 2. \tag{11.2}$$
#
# There are infinitely many records. The largest $M$ so far grows like a multiple of $\ln n$, so the records grow like a power of $n$, and all but finitely many satisfy (11.2). ∎
#
# To watch this we need more than floating point. A sample of 100 soon holds numbers whose squares overflow, and the package rightly refuses them.

# %%
exponents = np.random.default_rng(0).geometric(1 / 36, size=100) - 1
atoms = [18 ** int(j) for j in exponents]
print(f"The largest of 100 points has {len(str(max(atoms)))} digits.")
try:
    dl.map_partition([float(min(atom, 10**300)) for atom in atoms], dl.Model(1))
except ValueError as refusal:
    print(refusal)


# %% [markdown]
# Python's integers and fractions have no such limit. Here is the recursion (3.2) once more, with the huge quadratic terms kept exactly, and only the small logarithms rounded. At $\alpha = 1$ equal points stay together ([chapter 3](03-convexity.ipynb)), so it runs over the distinct values.


# %%
def exact_sizes(points):
    """The sizes of the MAP's clusters, from the lowest to the highest."""
    ends, best = [(0, 0)], [(0, [])]
    for value, repeats in sorted(Counter(points).items()):
        count, total = ends[-1][0] + repeats, ends[-1][1] + repeats * value
        options = []
        for (m, S), (score, sizes) in zip(
            ((count - c, total - s) for c, s in ends), best, strict=True
        ):
            g = Fraction(lgamma(m) - log(1 + m) / 2) + Fraction(S * S, 2 * (m + 1))
            options.append((score + g, [*sizes, m]))
        ends, best = [*ends, (count, total)], [*best, max(options)]
    return best[-1][1]


# %%
modest = sorted(18 ** int(j % 4) for j in exponents[:30])
assert exact_sizes(modest) == dl.map_partition(modest, dl.Model(1)).sizes.tolist()

records = [n for n in range(2, 101) if atoms[n - 1] > max(atoms[: n - 1])]
assert all(exact_sizes(atoms[:n])[-1] == 1 for n in records)
print(f"Records arrive at n = {records}, and each is alone.")
print("Cluster sizes at n = 10:", exact_sizes(atoms[:10]))

# %% [markdown]
# ### The repair
#
# The paper offers this law as one with a finite fourth moment, to show that Corollary 3 does not give what Corollary 4 does. But each term of $EX = \sum_j q\,(1 - q)^j\, 18^j$ is 17.5 times the one before. Not even the mean is finite.
#
# The fourth moment is finite when $1 - q < 18^{-4}$. Our proof never used the value of $q$, so **the theorem holds for that law too**, and makes the point that was intended. Records are then very rare. With $1 - q = 1/(2 \cdot 18^4)$, a typical first one is a single 18 after some 200,000 ones. **Computed:** even that crowd does not absorb it.

# %%
crowd = np.append(np.ones(2 * 18**4), 18)
fit = dl.map_partition(crowd, dl.Model(1))
margin = fit.log_score - dl.log_score(crowd, np.zeros(len(crowd)), dl.Model(1))
assert fit.exact and margin > 7 / 108 * 18**2 - log(len(crowd)) - log(2) / 2 > 0
print(f"Cluster sizes {fit.sizes}; the 18 is better off alone by {margin:.1f} nats.")

# %% [markdown]
# ## What to take away
#
# - Both halves of Corollary 4 need bounded support. Finite moments are not enough.
# - Δ gains by cutting a tail that is heavier than the model's normal one, and we **conjecture** that the MAP then has ever more clusters. If your MAP has a few small clusters at the extremes, suspect skewness before you suspect new groups, and try a logarithm.
#
# **Exercise.** Does the argument of (11.1) also cut the tail of a normal law with variance $s^2$?
#
# <details><summary>Solution</summary>
#
# A cut at a large $w$ gains about $w^2/2\sigma^2$ for each unit of the tail's mass, and costs about $-\ln P(X > w) \approx w^2/2s^2$. So it pays if $s^2 > \sigma^2$, by however little. For $s^2 = \sigma^2$ no cut pays, by the ceiling (6.4).
#
# </details>
#
# Previous: [10. Two normals](10-two-normals.ipynb) · Next: [12. Three ellipses](12-three-ellipses.ipynb)
