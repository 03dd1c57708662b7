# %% [markdown]
# # 7. The interval
#
# Points spread evenly over an interval have no clusters. How many does the MAP find? For this law Δ can be maximised by hand, and the answer is about $1/(\sigma\sqrt3)$: as many as you like, if σ² is small enough. This chapter derives that number (the paper's §3.1), lays exact MAPs over it, and shows why two natural checks cannot warn you that your σ² is too small.

# %%
import numpy as np
import pandas as pd
from scipy import stats

import dpmmlit as dl
from dpmmlit import plots, widgets

P = stats.uniform(-1, 2)
x = P.rvs(20_000, random_state=np.random.default_rng(0))

# %% [markdown]
# ## The best partition of $[-1, 1]$
#
# By [(6.3)](06-the-function-delta.ipynb) the best cells are intervals. One of mass $p$ has length $2p$ and variance $p^2/3$, and $EX^2 = 1/3$. So eq. (6.2) becomes
#
# $$\Delta = \frac{1 - \sum_k p_k^3}{6\sigma^2} + \sum_k p_k \ln p_k. \tag{7.1}$$
#
# > **The best partition has cells of equal length.** With $K$ of them,
# > $$\Delta_K = \frac{1 - 1/K^2}{6\sigma^2} - \ln K, \tag{7.2}$$
# > and the best $K$ is one of the two whole numbers next to $1/(\sigma\sqrt3)$.
#
# **Proof.** Suppose that the best partition with at most a given number of cells has two of masses $p$ and $\rho p$, with $\rho < 1$. The order of the cells does not enter (7.1), so let them be neighbours. Moving their common end cannot help, and setting that derivative to zero gives $p^2(1 - \rho^2) = 2\sigma^2 \ln(1/\rho)$. Now merge them. With that value of $\sigma^2$, (7.1) changes by
#
# $$p\,\Big[(1 + \rho)\ln(1 + \rho) - \frac{\rho^2 \ln(1/\rho)}{1 - \rho}\Big].$$
#
# The first term in the bracket exceeds $\rho$, and the second is below $\rho$. So the merge gains, which is a contradiction. With equal cells (7.1) is (7.2), and as a function of a real $K$ that rises until $K = 1/(\sigma\sqrt3)$ and falls afterwards. ∎
#
# Comparing $\Delta_K$ with $\Delta_{K+1}$ gives the σ² below which one more cell pays:
#
# $$\sigma^2_K = \frac{2K + 1}{6K^2(K + 1)^2 \ln(1 + 1/K)}. \tag{7.3}$$

# %%
K = np.arange(1, 100)
steps = (2 * K + 1) / (6 * K**2 * (K + 1) ** 2 * np.log(1 + 1 / K))


def best_count(variance):
    return 1 + int(np.sum(variance < steps))


print("A second, third, … cell appears below σ² =", steps[:6].round(4))

# %% [markdown]
# **Computed:** `maximize_delta`, which knows nothing of this algebra, agrees just above and just below each step.

# %%
for variance in np.outer(steps[:8], [0.999, 1.001]).ravel():
    best, count = dl.maximize_delta(P, variance), best_count(variance)
    assert np.allclose(best.cells, np.linspace(-1, 1, count + 1)[1:-1])
    assert np.isclose(best.delta, (1 - 1 / count**2) / (6 * variance) - np.log(count))
    assert abs(count - 1 / np.sqrt(3 * variance)) < 1

# %% [markdown]
# The paper says more: that equal cells are best for *every* fixed $K$. That holds only up to the best $K$. Past it, a partition does better by shrinking its surplus cells to nothing ([corrections](15-corrections.ipynb)).
#
# ## The staircase
#
# Now the real thing. The line is the best $K$ for Δ. The dots are exact MAPs, of five samples at each size.

# %%
rng, variances = np.random.default_rng(1), np.geomspace(0.003, 0.4, 22)
rows = [
    (n, variance, dl.map_partition(sample, dl.Model(variance)).n_clusters)
    for n in (100, 1000, 20_000)
    for sample in P.rvs((5, n), random_state=rng)
    for variance in variances
]
runs = pd.DataFrame(rows, columns=["n", "variance", "K"])
hits = (runs.variance.map(best_count) == runs.K).groupby(runs.n).mean()
assert hits.is_monotonic_increasing and hits[20_000] > 0.85

# %%
fine = np.geomspace(0.003, 0.4, 600)
stairs = pd.Series(map(best_count, fine), pd.Index(fine, name="σ²"), name="clusters")
fig, axes = plots.figure(3, sharey=True)
for ax, (n, run) in zip(axes, runs.groupby("n"), strict=True):
    plots.curves(
        stairs, style="steps", ax=ax, xscale="log", title=f"n = {n:,}: {hits[n]:.0%} agree"
    )
    ax.plot(run.variance, run.K, "o", alpha=0.3, markersize=5)
fig


# %% [markdown]
# A small sample tends to have fewer clusters than Δ asks for, because of the term $-K(d+1)\ln n/2n$ in (6.1). A large one misses only next to a step. Move σ², and compare the MAP's cuts with the predicted ones, which are dashed.


# %%
def draw(variance):
    fit, count = dl.map_partition(x, dl.Model(variance)), best_count(variance)
    title = f"σ² = {variance:g}: Δ predicts {count}, and the MAP has {fit.n_clusters}"
    ax = plots.clusters(x, fit.labels, title=title)
    for cut in np.linspace(-1, 1, count + 1)[1:-1]:
        ax.axvline(cut, color="black", linestyle="--", linewidth=1)
    return ax


widgets.Slider(draw, [0.001, 0.002, 0.005, 0.01, 0.02, 0.04, 0.1, 0.15, 0.2, 0.33], start=0.02)

# %% [markdown]
# ## Proposition 4
#
# Nothing here is special to the uniform law.
#
# > Let $P$ have a density and bounded support. For every $K$ there is an $\varepsilon > 0$ such that, whenever the largest eigenvalue of $\Sigma$ is below $\varepsilon$, the MAP has more than $K$ clusters for all large $n$.
#
# **Sketch**, for $\Sigma = \sigma^2 I$. A law with a density cannot be rounded to $K$ values without a mean squared error of some $D > 0$. A fine enough grid has error below $D/2$, and some finite entropy $H$. By (6.2) that grid beats every partition into $K$ cells once $D/4\sigma^2 > H$. So every maximiser of Δ has more than $K$ cells, and by [chapter 9](09-convergence.ipynb) the MAP follows.
#
# **Computed**, for three laws on $[0, 1]$, of which the last really has two groups:

# %%
two_groups = stats.rv_histogram(([1, 0, 1], [0, 0.2, 0.8, 1]), density=True)
laws = {"flat": stats.uniform(), "one hump": stats.beta(4, 4), "two groups": two_groups}
grid = pd.Index(np.geomspace(1e-4, 0.3, 15), name="σ²")
counts = pd.DataFrame(
    {name: [dl.maximize_delta(law, v).n_cells for v in grid] for name, law in laws.items()}, grid
)
assert (counts.iloc[0] > 10).all() and (counts.iloc[-1] == 1).all()
ax = plots.curves(counts, style="o-", xscale="log", yscale="log", ylabel="cells of the maximiser")
ax.set_yticks([1, 2, 3, 5, 10, 20], [1, 2, 3, 5, 10, 20])
ax.figure

# %% [markdown]
# The true groups show as a long flat stretch at 2. That is the best evidence of real structure that this model offers, and [chapter 14](14-your-own-data.ipynb) uses it. But to its left they are chopped up like everything else. The density matters: a law on five points never has more than five cells.
#
# ## The sample variance bounds σ² only from above
#
# Total variance is variance within clusters plus variance between them. So a σ² above the sample variance, here about ⅓, cannot be right. Is there a like warning when σ² is too small? Two checks come to mind.
#
# The first is to see whether the clusters found have the variance assumed. Below σ² = ⅓ they do, to within a factor of about 2, and ever more closely as σ² falls. The paper notes this too, with a misprinted length ([corrections](15-corrections.ipynb)). The best cells have length about $2\sigma\sqrt3$, and a uniform law of that length has variance $\sigma^2$. **The MAP cuts the data to fit whatever you told it.**
#
# The second is to let the model choose, by the σ² with the highest $\ln p(x, \mathcal J)$. For each point that is, in the limit, $\Delta - EX^2/2\sigma^2 - \frac12\ln 2\pi\sigma^2$. Put in (7.2) and $\sigma^2 = 1/3K^2$, and $K$ cancels: what is left is $-\frac12\ln(2\pi e/3)$. **Every number of clusters ties**, each at its own σ².

# %%
path = dl.map_path(x, [dl.Model(v) for v in np.geomspace(0.001, 1, 60)])
checks = pd.DataFrame(index=pd.Index(path.table.within, name="σ² assumed"))
checks["found"] = [np.mean((x - fit.means[fit.labels, 0]) ** 2) for fit in path.fits]
checks["joint"] = path.table.log_joint.to_numpy() / len(x)
small, tie = checks[checks.index < 0.01], -np.log(2 * np.pi * np.e / 3) / 2
assert np.allclose(small.found, small.index, rtol=0.25)
assert np.allclose(small.joint, tie, atol=0.015)

# %%
fig, (left, right) = plots.figure(2, size=(4.6, 3))
plots.curves(checks.found, ax=left, xscale="log", yscale="log", ylabel="variance within clusters")
left.plot(checks.index, checks.index, "k:", linewidth=1)
plots.curves(checks.joint, ax=right, xscale="log", ylabel=r"$\ln p(x, \mathcal{J})\,/\,n$")
right.axhline(tie, color="black", linestyle=":", linewidth=1)
fig

# %% [markdown]
# The dotted lines mark the variance assumed, and the tie. On the right of each panel the data protest. On the left they agree to anything.
#
# ## What to take away
#
# - On a flat stretch of data, the MAP makes clusters about $3.5\,\sigma$ long.
# - Any number of clusters can be had by lowering σ², and more data do not remove the surplus.
# - On flat data a good fit does not vouch for σ², and a lower bound must come from outside: the precision of your instrument, or the smallest difference that you care about. Only groups that are close to normal give $\ln p(x, \mathcal J)$ a clear peak.
#
# **Exercise.** You will measure heights that are spread evenly over 40 cm, and you set $\sigma$ = 2 cm. How many clusters will a large sample have?
#
# <details><summary>Solution</summary>
#
# Rescale to $[-1, 1]$ by dividing by 20, so that $\sigma^2 = 0.01$. That lies between the fifth and the sixth step of (7.3), so there will be six.
#
# </details>
#
# Previous: [6. The function Δ](06-the-function-delta.ipynb) · Next: [8. The disc](08-the-disc.ipynb)
