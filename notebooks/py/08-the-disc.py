# %% [markdown]
# # 8. The disc
#
# A uniform disc looks the same from every direction. A partition of it into two or more convex pieces cannot, so the MAP has to make up a direction. Which pieces does it choose? The paper (§3.4) shows that the best partition is not unique, and leaves its shape open. This chapter finds the best shapes that a search can, and then brackets them with an upper bound, so that you will know how little is left to find.

# %%
import numpy as np
import pandas as pd
import shapely

import dpmmlit as dl
from dpmmlit import geometry, plots, samples, widgets

disc, x = dl.Disc(), samples.disc(2000)

# %% [markdown]
# ## Figure 3
#
# These are the best partitions found for the first $n$ points of one sample, at the paper's sample sizes. Its caption does not give σ²; we take 0.03, with $\alpha = 1$ and $T = I$.

# %%
fig, axes = plots.figure(5, size=(2, 2.3), sharex=True, sharey=True)
for ax, n in zip(axes, [100, 500, 1000, 1500, 2000], strict=True):
    fit = dl.map_partition(x[:n], dl.Model(0.03))
    assert geometry.almost_disjoint(x[:n], fit.labels)
    plots.clusters(x[:n], fit.labels, ax=ax, title=f"n = {n}: K = {fit.n_clusters}").label_outer()
fig


# %% [markdown]
# The clusters are convex and none is tiny, as chapters 3 and 5 promised. They also mean nothing, and they shift as points are added.


# %%
def draw(variance):
    fit = dl.map_partition(x, dl.Model(variance), effort=0.05)
    return plots.clusters(x, fit.labels, title=f"σ² = {variance:g}: K = {fit.n_clusters}")


widgets.Slider(draw, [0.01, 0.015, 0.02, 0.03, 0.05, 0.07, 0.1, 0.12, 0.15, 0.2], start=0.01)


# %% [markdown]
# ## Slices of a pie
#
# The whole disc as one cell has mean 0 and mass 1, so $\Delta = 0$. Try $K$ equal sectors. The centroid of each lies at the distance $\frac23 \cdot \frac{\sin(\pi/K)}{\pi/K}$ from the centre, so by [eq. (6)](06-the-function-delta.ipynb)
#
# $$\Delta = \frac{2}{9\sigma^2}\Big(\frac{\sin(\pi/K)}{\pi/K}\Big)^2 - \ln K. \tag{8.1}$$
#
# For halves this is $8/(9\pi^2\sigma^2) - \ln 2$. The paper has $2/9$ in place of $8/9\pi^2$ ([corrections](15-corrections.ipynb)), but its argument stands either way. In the plane, `dl.delta` takes polygons and integrates over the part of each that lies in the disc.


# %%
def sectors(K, turn=0):
    angles = turn + 2 * np.pi * (np.arange(K)[:, None] + np.linspace(0, 1, 5)) / K
    return [
        shapely.Polygon([(0, 0), *zip(3 * np.cos(a), 3 * np.sin(a), strict=True)]) for a in angles
    ]


for K in range(2, 7):
    attraction = 2 / 9 * np.sinc(1 / K) ** 2
    assert np.isclose(dl.delta(disc, sectors(K), 0.1), attraction / 0.1 - np.log(K))
    print(f"{K} sectors beat one cell below σ² = {attraction / np.log(K):.6f}")

# %% [markdown]
# Here is a surprise. As σ² falls, **three sectors pay before two do**, at $\sigma^2 = 3/(2\pi^2\ln 3)$. Halves never lead: by the time that they beat one cell, three sectors are ahead of them, and they stay ahead.
#
# ## No unique answer
#
# Below that σ² the single cell is not the best, so a maximiser (one exists, with finitely many cells, by Proposition 3 in [chapter 9](09-convergence.ipynb)) has at least two convex cells, with a straight edge between them. Turn it about the centre. Its Δ is unchanged, and since it has only finitely many edges, all but finitely many turns give a different partition. That **proves** that there are infinitely many maximisers.
#
# A sample breaks the tie by accident. Here are four samples of 2,000 points at σ² = 0.11.

# %%
assert np.isclose(dl.delta(disc, sectors(3, turn=0.4), 0.11), dl.delta(disc, sectors(3), 0.11))
fig, axes = plots.figure(4, size=(2.4, 2.6), sharex=True, sharey=True)
for seed, ax in enumerate(axes):
    sample = samples.disc(2000, rng=seed)
    fit = dl.map_partition(sample, dl.Model(0.11), effort=0.2)
    plots.clusters(sample, fit.labels, ax=ax, title=f"sample {seed + 1}").label_outer()
fig

# %% [markdown]
# ## The best shapes
#
# For smaller σ², sectors grow too thin. To do better, `maximize_delta` runs Lloyd's iteration (6.3) on the disc itself, with exact integrals and no sample. It starts many times, and shakes the best result by adding, dropping and moving cells. These are **computed** by a search, so each Δ is a lower bound on the true maximum.

# %%
variances = [0.2, 0.13, 0.1, 0.07, 0.05, 0.02, 0.01, 0.005]
best = {variance: dl.maximize_delta(disc, variance) for variance in variances}

fig, axes = plots.figure(4, 2, size=(2.4, 2.7), sharex=True, sharey=True)
for ax, (variance, found) in zip(axes.flat, best.items(), strict=True):
    title = f"σ² = {variance:g}\nK = {found.n_cells}, Δ = {found.delta:z.4f}"
    plots.cells(found, ax=ax, title=title).label_outer()
fig

# %%
assert [best[v].n_cells for v in (0.2, 0.1, 0.05, 0.02, 0.01)] == [1, 3, 7, 14, 27]
assert np.isclose(best[0.1].delta, dl.delta(disc, sectors(3), 0.1))
assert dl.maximize_delta(disc, 0.1384).n_cells == 1 and dl.maximize_delta(disc, 0.1383).n_cells == 3

# %% [markdown]
# First come sectors, then a cell in the middle, then rings of cells, and at last something like a honeycomb. The count can be guessed as on the interval. A roundish cell of area $A$ has a mean squared radius near $A/2\pi$, so by (6.2) each unit of mass pays about $A/4\pi\sigma^2 - \ln A$. That is least at $A = 4\pi\sigma^2$, which makes about $1/4\sigma^2$ cells.
#
# ## How far from the best?
#
# A search cannot say what it missed. The ceiling (6.4) can, but it is a third of a nat too high. A much better bound comes from setting *prices*.
#
# Charge each point a price $u(x)$; any function will do. For a set $G$ and a centre $\theta$, put $e(x) = \|x - \theta\|^2/2\sigma^2 + u(x)$, and let
#
# $$M(u) = \max_{\theta,\, G}\; \big[\ln P(G) - E(e(X) \mid X \in G)\big]$$
#
# be the best bargain that a single cell can offer. By (6.2), any partition has $\Delta = E\|X\|^2/2\sigma^2 + Eu + \sum_k p_k [\dots]$, with the same bracket taken at each of its own cells. The masses add up to 1, and that **proves**
#
# $$\Delta \;\le\; \frac{E\|X\|^2}{2\sigma^2} + Eu(X) + M(u) \qquad \text{for every partition and every } u. \tag{8.2}$$
#
# This can be computed. Among sets of a given mass, the best $G$ is where $e$ is lowest, so it is a set $\{e \le c\}$ for some level $c$. Let the price depend only on the radius. Then only the length of $\theta$ matters, and $M(u)$ is a maximum over two numbers, that length and the level. The right side of (8.2) is convex in $u$, and a sequence of linear programs brings it down.

# %%
bracket = pd.DataFrame(index=pd.Index([0.2, 0.1, 0.05, 0.02, 0.01], name="σ²"))
bracket["best found"] = [best[variance].delta for variance in bracket.index]
bracket["bound (8.2)"] = [best[variance].upper_bound() for variance in bracket.index]
bracket["ceiling (6.4)"] = 1 / (4 * bracket.index) + np.log(2 * bracket.index)
slack = bracket.sub(bracket["best found"], axis=0).drop(columns="best found")
assert slack["bound (8.2)"].between(0, 0.02).all() and slack["ceiling (6.4)"].min() > 0.3

# %% tags=["nbval-ignore-output"]
bracket.round(3) + 0

# %% [markdown]
# **Computed:** at each of these σ², no partition of the disc beats ours by as much as 0.02. At σ² = 0.2 the bracket closes, and the single cell is the maximiser.
#
# Inequality (8.2) is a theorem, but our value of $M(u)$ is a maximum over a grid, which could miss a peak. So the bound is numerical evidence and not a proof. To see how far to trust it, double the grid in every direction.

# %% tags=["nbval-ignore-output"]
moved = best[0.05].upper_bound(resolution=2) - bracket.loc[0.05, "bound (8.2)"]
assert abs(moved) < 0.002
print(f"At σ² = 0.05, a grid twice as fine moves the bound by {abs(moved):.0e}.")

# %% [markdown]
# The gap that remains need not close. The bound also covers "partitions" that mix the best cells in fractions, without asking whether they fit together. We **conjecture** that the shapes above are the true maximisers.
#
# ## What to take away
#
# - Below σ² ≈ 0.138 the uniform disc is cut into pieces, three at first, and about $1/4\sigma^2$ later.
# - The pattern is fixed by σ². Its orientation is an accident of the sample.
# - Neat, convex, even clusters are no evidence of structure. They are what this model makes of none.
#
# **Exercise.** At which σ² do four sectors overtake three? Check with `maximize_delta`.
#
# <details><summary>Solution</summary>
#
# Equate two cases of (8.1): $\big(\frac{16}{9\pi^2} - \frac{3}{2\pi^2}\big)/\sigma^2 = \ln\frac43$, so $\sigma^2 = 5/(18\pi^2 \ln\frac43) \approx 0.0978$. The search returns three cells at 0.098 and four at 0.097.
#
# </details>
#
# Previous: [7. The interval](07-the-interval.ipynb) · Next: [9. Convergence](09-convergence.ipynb)
