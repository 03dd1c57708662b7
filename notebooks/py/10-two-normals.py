# %% [markdown]
# # 10. Two normals
#
# So far the model has been wrong, and has found clusters that were not there. Now let it be right. The data come from two normal components of variance 1, the density has two peaks, and we set σ² = 1. Does the MAP find the two? The paper (§3.3) shows that it prefers one cluster to the obvious two. This chapter confirms that, and then finds that the MAP does something stranger than either.

# %%
import numpy as np
import pandas as pd
from scipy import stats
from scipy.optimize import brentq, minimize_scalar

import dpmmlit as dl
from dpmmlit import plots, samples, widgets


def two_normals(a):
    return stats.Mixture([stats.Normal(mu=-a), stats.Normal(mu=a)])


P, model = two_normals(1.01), dl.Model(1)

# %% [markdown]
# ## Two peaks, just
#
# The law is an equal mixture of $N(-a, 1)$ and $N(a, 1)$, with $a = 1.01$. Its density is proportional to $e^{-x^2/2}\cosh ax$, which is flat where $x = a\tanh ax$. The right side is concave for $x > 0$, with slope $a^2$ at 0. That **proves** that there are two peaks exactly when $a > 1$.

# %%
mode = brentq(lambda x: x - 1.01 * np.tanh(1.01 * x), 0.01, 1)
print(f"Peaks at ±{mode:.4f}, higher than the dip by {P.pdf(mode) / P.pdf(0) - 1:.2%}")

fig, axes = plots.figure(2, size=(4.6, 2.6))
for ax, reach, title in zip(axes, [4.5, 0.42], ["The density", "Its top, enlarged"], strict=True):
    grid = pd.Index(np.linspace(-reach, reach, 200), name="$x$")
    plots.curves(pd.Series(P.pdf(grid), grid, name="density"), ax=ax, title=title)
fig


# %% [markdown]
# ## One cluster beats the two half-lines
#
# The single cell has $\Delta = 0$. The half-lines have masses ½ and means $\pm E|X|$, so by [eq. (6)](06-the-function-delta.ipynb) their Δ is $\frac12 (E|X|)^2 - \ln 2$.


# %%
def half_lines(a):
    return stats.foldnorm(a).mean() ** 2 / 2 - np.log(2)


assert np.isclose(half_lines(1.01), dl.delta(P, [0], 1)) and half_lines(1.01) < 0
print(f"Δ of the half-lines: {half_lines(1.01):.6f}")

# %% [markdown]
# That is the paper's −0.0046. By Corollary 8, a large sample scores better in one cluster than split by sign. The components overlap so much that naming a point's side, which costs $\ln 2$, does not explain enough variance to pay for itself.
#
# It is tempting to conclude that the MAP has one cluster. But Corollary 8 compares just two partitions, and there are others.
#
# ## Three cells beat both
#
# Here is Δ for one cut at $c$, and for two cuts at $\pm c$.

# %%
grid = pd.Index(np.linspace(0.05, 5, 60), name="$c$")
scan = pd.DataFrame(index=grid)
scan["one cut, at $c$"] = [dl.delta(P, [c], 1) for c in grid]
scan["two cuts, at $±c$"] = [dl.delta(P, [-c, c], 1) for c in grid]
best = dl.maximize_delta(P, 1)

fig, (left, right) = plots.figure(2, size=(4.6, 3))
plots.curves(scan, ax=left, ylim=(-0.008, 0.008), ylabel="Δ").axhline(0, color="black", lw=0.8)
plots.cells(best, ax=right, title="The best partition")
fig

# %%
assert best.n_cells == 3 and best.upper_bound() - best.delta < 1e-6
print(f"Cuts at {best.cells.round(5)}, masses {best.masses.round(4)}, Δ = {best.delta:.7f}")

# %% [markdown]
# **Computed:** the maximiser keeps the bulk whole, both peaks included, and snips off the two tails. On the line, `upper_bound` moves the mass of each bin of a fine grid to the bin's two ends, which can only raise the best Δ, and solves that discrete problem. It leaves no room to improve by even $10^{-6}$. As in chapter 8, this is numerical evidence and not a proof.
#
# Why the tails? The reason is that one unit normal, centred at 0, explains the tails very badly. A point at 3.5 gains about $3.5^2/2 \approx 6$ nats from a centre of its own, and pays only $-\ln 0.012 \approx 4.4$ for belonging to a rare cell.
#
# ## What the exact MAP does
#
# This law is unbounded, so Proposition 3 does not apply. But on the line we can simply look. For each $n$ we take several samples, and record each MAP's number of clusters and the share of its largest.

# %%
rows = []
for n, repeats in {100: 40, 1000: 40, 10_000: 40, 100_000: 15, 1_000_000: 5}.items():
    for seed in range(repeats):
        x, truth = samples.two_normals(n, rng=seed)
        fit = dl.map_partition(x, model)
        rows.append(
            (n, fit.n_clusters, fit.sizes.max() / n, dl.compare(truth, fit.labels).overall.AR)
        )
runs = pd.DataFrame(rows, columns=["n", "clusters", "largest share", "AR with the components"])
pd.crosstab(runs.n, runs.clusters)

# %%
last = runs[runs.n == 1_000_000]
assert (last.clusters == 3).all() and np.allclose(last["largest share"], best.masses[1], atol=0.005)
fig, (left, right) = plots.figure(2, size=(4.6, 3))
plots.spread(runs, "n", "largest share", ax=left, xscale="log")
plots.spread(runs, "n", "AR with the components", ax=right, xscale="log")
fig


# %% [markdown]
# The table counts samples. At moderate $n$ anything can happen, because all the candidates lie within about 0.01 of each other in Δ, and the noise in $\Delta_n$ is larger than that. Some samples are even split near the middle, and agree fairly well with the components. More data put an end to that. At a million points every sample has the three clusters that Δ predicts, and its agreement with the truth is nil. We **conjecture** that the MAP converges to this partition.
#
# ## Pulling the components apart
#
# The example sits on a knife's edge. A little more separation makes the half-lines beat one cell, and a little more again makes them beat the three.


# %%
def three_cells(a):
    law = two_normals(a)
    return -minimize_scalar(lambda c: -dl.delta(law, [-c, c], 1), bounds=(2.5, 3.5)).fun


beats_one = brentq(half_lines, 1, 1.1)
beats_three = brentq(lambda a: half_lines(a) - three_cells(a), 1.02, 1.03, xtol=1e-7)
assert [dl.maximize_delta(two_normals(beats_three + h), 1).n_cells for h in (-1e-4, 1e-4)] == [3, 2]
print(f"The half-lines beat one cell from a = {beats_one:.5f}, and three from {beats_three:.5f}.")


# %% [markdown]
# Each slider shows the maximiser of Δ beside the exact MAP of 100,000 points. The first moves the separation.


# %%
def draw(a, variance):
    best, (x, truth) = dl.maximize_delta(two_normals(a), variance), samples.two_normals(10**5, mu=a)
    fit, span = dl.map_partition(x, dl.Model(variance)), (-a - 4.5, a + 4.5)
    title = f"MAP: K = {fit.n_clusters}, AR = {dl.compare(truth, fit.labels).overall.AR:z.2f}"
    fig, (left, right) = plots.figure(2, size=(4.6, 2.8))
    plots.cells(best, ax=left, xlim=span, title=f"Maximiser at a = {a:g}, σ² = {variance:g}")
    plots.clusters(x, fit.labels, ax=right, xlim=span, title=title)
    return fig


widgets.Slider(
    lambda a: draw(a, 1), [0.5, 0.8, 1, 1.01, 1.02, 1.03, 1.05, 1.2, 1.5, 2], start=1.01, name="a"
)

# %% [markdown]
# The second keeps $a = 1.01$ and moves σ². A value a little *below* the truth finds the two components, as well as any cut can. Go lower, and they are cut up in turn.

# %%
widgets.Slider(
    lambda v: draw(1.01, v), [0.1, 0.2, 0.3, 0.5, 0.7, 0.9, 1, 1.2, 1.5, 2, 2.5], start=0.9
)

# %% [markdown]
# ## What to take away
#
# - Even with the right family and the right σ², the MAP partition need not recover the components, however large the sample.
# - The model does not fail to *fit*: a mixture of normals describes these data perfectly. What fails is the demand for a single hard partition. [Chapter 13](13-the-map-and-the-posterior.ipynb) looks at the rest of the posterior.
# - To know the MAP, it is not enough to compare the partitions that one thinks of.
#
# **Exercise.** With $a = 2$ the MAP is the two half-lines. Do their means estimate $\pm a$?
#
# <details><summary>Solution</summary>
#
# Not quite. They tend to $\pm E|X|$, and `stats.foldnorm(2).mean()` is 2.017. Each half-line loses the points of its own component that strayed across 0, and gains their mirror images, which pushes its mean outwards.
#
# </details>
#
# Previous: [9. Convergence](09-convergence.ipynb) · Next: [11. Unbounded data](11-unbounded-data.ipynb)
