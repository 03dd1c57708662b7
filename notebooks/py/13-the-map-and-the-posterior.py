# %% [markdown]
# # 13. The MAP and the posterior
#
# The MAP is the most probable partition. How probable is that? And is it anything like the partitions that make up the rest of the posterior? This chapter finds that the MAP holds almost none of the mass, that a sampler will not come near it, and that the two disagree even about the number of clusters. It ends with experiments on the question that the paper leaves open.

# %%
import numpy as np
import pandas as pd

import dpmmlit as dl
from dpmmlit import geometry, plots, samples, widgets

# %% [markdown]
# ## How little the MAP holds
#
# For up to 16 points, `exact_posterior` adds eq. (5) over every partition; at 16 there are more than ten thousand million. Here is the MAP's share, for samples from the uniform disc at σ² = 0.1.

# %%
model, rows = dl.Model(0.1), []
for seed in range(6):
    for n in (2, 4, 6, 8, 10, 12, 14):
        rows.append((n, dl.exact_posterior(samples.disc(n, rng=seed), model).map_probability))
runs = pd.DataFrame(rows, columns=["n", "probability of the MAP"])
medians = runs.groupby("n")["probability of the MAP"].median()
assert medians[14] < medians[8] < medians[2] and medians[14] < 0.1
plots.spread(runs, "n", "probability of the MAP", yscale="log").figure

# %% [markdown]
# **Computed:** already at 14 points it is typically below a tenth, and it is falling about exponentially. Each point near a border could as well be on the other side, and each such point takes its own factor off the MAP's share.
#
# ## A sampler
#
# For larger samples we draw from the posterior. A *collapsed Gibbs sweep* (Neal 2000) takes each point out in turn, and seats it again at random, with odds given by eq. (5). Sweeps are slow to create or remove a large cluster, so after each one `sample_posterior` also proposes to split a cluster or to merge two (Dahl 2003), and accepts by the Metropolis–Hastings rule. First we check it where we know the answer.

# %%
few = samples.disc(14)
exact, draws = dl.exact_posterior(few, model), dl.sample_posterior(few, model, 50_000)
laws = {"exact": exact.n_clusters_distribution, "sampled": draws.n_clusters_distribution}
laws = pd.DataFrame(laws).fillna(0).rename_axis("number of clusters")
assert np.allclose(laws.exact, laws.sampled, atol=0.015)
assert abs((draws.labels == exact.map.labels).all(axis=1).mean() - exact.map_probability) < 0.01

ax = plots.curves(
    laws.sampled,
    style="o",
    ylabel="posterior probability",
    title="Bars are exact, and dots are sampled",
)
ax.bar(laws.index, laws.exact, color="silver")
ax.figure

# %% [markdown]
# ## The best draw is not the MAP
#
# A common recipe, which the paper mentions in §1.1, is to run a sampler and keep the draw with the highest score. We try it on the line, where we know the true MAP. Two chains run on 500 uniform points: one starts at the MAP, and one from a single cluster.

# %%
rng = np.random.default_rng(0)
x, model = rng.uniform(-1, 1, 500), dl.Model(0.04)
fit, traces = dl.map_partition(x, model), {}
for name, start in {"from the MAP": fit.labels, "from one cluster": np.zeros(500)}.items():
    chain = dl.sample_posterior(x, model, 400, burn_in=0, init=start, rng=rng)
    traces[name] = chain.log_score - fit.log_score
traces = pd.DataFrame(traces).rename_axis("draw")
assert traces.max(axis=None) < 0 and traces.median().max() < -150
ax = plots.curves(traces, ylabel="ln Q, less that of the MAP")
ax.axhline(0, color="black", linestyle="--")
ax.figure

# %% [markdown]
# The first chain drops away from the MAP at once, and both then wander far below it. Nothing is wrong with them. The lower partitions are each less probable, and they are so much more numerous that they hold all the mass. Does patience help?

# %%
rows = []
for _ in range(4):
    for n in (30, 100, 300, 600, 1000, 2000):
        x = rng.uniform(-1, 1, n)
        gaps = dl.map_partition(x, model).log_score - dl.sample_posterior(x, model, 5000).log_score
        rows += [(n, count, gaps[:count].min()) for count in (50, 5000)]
runs = pd.DataFrame(rows, columns=["n", "draws", "MAP less the best draw, in nats"])
assert runs[runs.n == 2000].iloc[:, 2].min() > 100 and runs.iloc[:, 2].min() > -1e-9
plots.spread(runs, "n", "MAP less the best draw, in nats", by="draws").figure

# %% [markdown]
# **Computed:** a hundred times as many draws close the gap on a small sample, but the shortfall grows with $n$, and soon runs to hundreds of nats. To find a MAP, use an optimiser.
#
# ## Other summaries
#
# If the MAP is atypical, what should one report? The **similarity matrix** holds, for each pair of points, the share of draws that put them together. And a **point estimate** is the partition nearest to the draws on average. *Binder's loss* counts the pairs on which two partitions disagree. The *variation of information* (VI) is the entropy that each has left once the other is known.

# %%
points, ellipse = samples.ellipses(200)


def draw(variance):
    fit = dl.map_partition(points, dl.Model(variance), effort=0.3)
    draws = dl.sample_posterior(points, fit.model, 2000)
    shown = {f"MAP at σ² = {variance:g}": fit.labels, "One draw": draws.labels[-1]}
    shown["VI estimate"] = draws.point_estimate("vi").labels
    shown["Binder estimate"] = draws.point_estimate("binder").labels
    fig, axes = plots.figure(3, 2, size=(3.1, 2.7))
    for ax, (name, labels) in zip(axes[:, :2].flat, shown.items(), strict=True):
        plots.clusters(points, labels, ax=ax, title=f"{name}: K = {labels.max() + 1}")
    plots.posterior(draws, order=np.lexsort((fit.labels, ellipse)), axes=axes[:, 2])
    return fig


widgets.Slider(draw, [0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.6, 0.7, 1], start=0.6)

# %% [markdown]
# At σ² = 0.6 the MAP has merged the ellipses, at the upper end of [chapter 12](12-three-ellipses.ipynb)'s window. Yet the similarity matrix still shows three blocks: the posterior knows something that its mode does not. At σ² = 0.2 all the summaries agree. Binder's loss tends to leave doubtful points in small clusters of their own, and VI to merge. Unlike the MAP, neither estimate, nor any draw, need be convex.

# %%
fit = dl.map_partition(points, dl.Model(0.6), effort=0.3)
draws = dl.sample_posterior(points, fit.model, 2000)
together, same_ellipse = draws.similarity(), np.equal.outer(ellipse, ellipse)
assert fit.n_clusters == 1 and together[same_ellipse].mean() > together[~same_ellipse].mean() + 0.1
assert not all(geometry.almost_disjoint(points, labels) for labels in draws.labels[-10:])

sharp = dl.sample_posterior(points, dl.Model(0.2), 400)
for loss in ("vi", "binder"):
    assert dl.compare(ellipse, sharp.point_estimate(loss).labels).overall.AR > 0.98

# %% [markdown]
# ## Miller and Harrison's extra clusters
#
# Miller and Harrison (2014) proved that the posterior of the *number* of clusters is not consistent: on data from a finite mixture, its mass on the true number does not tend to 1. The simplest case is one standard normal, with $\alpha = T = \Sigma = 1$. What does the MAP say about the same samples?

# %%
rows = []
for seed in range(5):
    for n in (10, 30, 100, 300, 1000, 3000):
        x = np.random.default_rng(seed).normal(size=n)
        counts = dl.sample_posterior(x, dl.Model(1), 2000, rng=rng).n_clusters
        rows.append((n, "posterior mean", counts.mean(), np.mean(counts == 1)))
        rows.append((n, "MAP", dl.map_partition(x, dl.Model(1)).n_clusters, np.nan))
runs = pd.DataFrame(rows, columns=["n", "summary", "clusters", "posterior probability of K = 1"])
last = runs[runs.n == 3000].groupby("summary").median()
assert last.clusters["MAP"] == 1 and last.clusters["posterior mean"] > 3

# %%
fig, (left, right) = plots.figure(2, size=(4.6, 3))
plots.spread(runs, "n", "clusters", by="summary", ax=left, xscale="log")
plots.spread(runs.dropna(), "n", "posterior probability of K = 1", ax=right, xscale="log")
fig

# %% [markdown]
# Here the MAP is right and the posterior count is not. There is only one way to have one cluster, and there are a vast number of ways to add a small one. The posterior sums over them, and the MAP does not. So Miller and Harrison's theorem does not carry over to the MAP. The MAP can miscount for reasons of its own, as in [chapter 10](10-two-normals.ipynb), and too small a σ² inflates both counts.
#
# ## The open question of §5
#
# Let the data come from the Dirichlet process mixture itself. The true number of clusters then grows like $\alpha\ln n$. Does the MAP's tend to infinity too? [Chapter 5](05-cluster-sizes.ipynb) showed that it is bounded in any ball, so any growth must be far out. These are exact MAPs, under the very model that made the data, with $\alpha = 2$ and $T = 1$.

# %%
rows = []
for seed in range(5):
    for variance in (0.1, 1e-4):
        model = dl.Model(variance, alpha=2)
        x, truth = samples.mixture(1_000_000, model, rng=seed)
        for n in (100, 1000, 10_000, 100_000, 1_000_000):
            rows.append(
                (n, seed, f"MAP at σ² = {variance:g}", dl.map_partition(x[:n], model).n_clusters)
            )
            rows.append((n, seed, "true", truth[:n].max() + 1))
runs = pd.DataFrame(rows, columns=["n", "seed", "partition", "clusters"]).drop_duplicates()

# %%
means = runs.groupby(["partition", "n"]).clusters.mean().unstack()
growth = means[1_000_000] - means[10_000]
assert growth["true"] > 5 and abs(growth["MAP at σ² = 0.1"]) < 1.5
assert growth["MAP at σ² = 0.1"] < growth["MAP at σ² = 0.0001"] < growth["true"]
plots.spread(runs, "n", "clusters", by="partition", xscale="log").figure

# %% [markdown]
# **Computed:** with very tight clusters the MAP's count follows the truth for a long while, and falls behind only slowly. At σ² = 0.1 it is much the same at a million points as at a hundred. Inequality (5.1) says why. The $j$-th true cluster has a share of about $e^{-j/\alpha}$, so to be noticed it must lie about $\sigma\sqrt{2j/\alpha}$ from the large ones. But among $j$ centres, the farthest lies only about $\sqrt{2T\ln j}$ out.
#
# It is tempting to conclude that the count is bounded. We **conjecture** the opposite: that it tends to infinity, far too slowly for any experiment to show. The centres are unbounded, so the tail of the data is, in the end, heavier than that of a normal of variance σ² about any one point. By the argument of [chapter 11](11-unbounded-data.ipynb), such a tail can always be cut with profit. The plot is consistent with both answers, and settles neither.
#
# ## What to take away
#
# - The MAP is one sharp partition in a cloud of blurred ones, and has next to no probability itself.
# - The best of a sampler's draws is far from the MAP. Results about one do not carry over to the other.
# - The draws are still the best guide to *which parts* of the MAP to trust. The next chapter uses them so.
#
# **Exercise.** In $n$ tosses of a coin that shows heads 60% of the time, what is the most probable sequence? How far below it, in log probability, is a typical one?
#
# <details><summary>Solution</summary>
#
# It is all heads, which no one would call typical. A typical sequence has $0.4n$ tails, each costing $\ln(0.6/0.4)$, so it lies $0.16n$ nats lower, give or take $0.2\sqrt n$. The best of $s$ draws gains only about $\sqrt{2\ln s}$ of those standard deviations. Points near a border between clusters are such coins.
#
# </details>
#
# Previous: [12. Three ellipses](12-three-ellipses.ipynb) · Next: [14. Your own data](14-your-own-data.ipynb)
