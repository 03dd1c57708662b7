# %% [markdown]
# # 12. Three ellipses
#
# At last, data with clusters that anyone can see: three ellipses, well apart. When does the MAP find them, and when it does not, how does it fail? This chapter rebuilds the paper's Figure 4 (§3.5), grades each panel with the indices of [chapter 4](04-validity-indices.ipynb), and uses Δ to predict the range of σ² that gets the answer right. Here our two sources meet.

# %%
from itertools import product

import numpy as np
import pandas as pd

import dpmmlit as dl
from dpmmlit import geometry, plots, samples, widgets

x, truth = samples.ellipses(500)
sizes, variances = [50, 100, 200, 500], [1, 0.1, 0.01, 0.0025]

# %% [markdown]
# ## Figure 4
#
# Each point picks one of three ellipses at random, and falls uniformly inside it. The sample sizes, the four values of σ², $\alpha = 1$ and $T = I$ are the paper's. It does not give its ellipses, so these are our own.

# %%
fits = {(v, n): dl.map_partition(x[:n], dl.Model(v)) for v, n in product(variances, sizes)}

fig, axes = plots.figure(4, 4, size=(2.4, 2.15), sharex=True, sharey=True)
for ax, ((variance, n), fit) in zip(axes.flat, fits.items(), strict=True):
    assert geometry.almost_disjoint(x[:n], fit.labels)
    title = f"σ² = {variance:g}, n = {n}: K = {fit.n_clusters}"
    plots.clusters(x[:n], fit.labels, ax=ax, title=title).label_outer()
fig

# %% [markdown]
# Down each column the clusters multiply, as Proposition 4 says. Along the lower rows they multiply too, on their way up to the count that Δ asks for.
#
# ## Why all sixteen are convex
#
# Some of the paper's panels are not, most of all at large σ². As its caption explains, they come from sampling the posterior, which need not visit the MAP. We can reproduce the effect with 1,000 draws from the posterior, using the sampler of the next chapter.

# %%
visited = dl.sample_posterior(x[:200], dl.Model(0.5), 1000).best()
searched = dl.map_partition(x[:200], dl.Model(0.5))
assert searched.log_score > visited.log_score
assert not geometry.almost_disjoint(x[:200], visited.labels)

fig, axes = plots.figure(2, size=(3.8, 3.2), sharey=True)
for ax, name, fit in zip(axes, ["Best draw", "Search"], [visited, searched], strict=True):
    plots.clusters(
        x[:200], fit.labels, ax=ax, title=f"{name} at σ² = 0.5: ln Q = {fit.log_score:.1f}"
    )
fig

# %% [markdown]
# Our search does not prove that it has found the MAP either. But it stops only where no single point gains by moving, and such a partition is convex. (**Sketch:** each cluster's score (2.2) is convex, so it lies above its tangent plane. If no move gains, each point is in the cluster whose tangent values it most, and those are linear functions of the point.)
#
# ## Grading the panels
#
# Recall that a **split** ellipse has a low $w$, and that a cluster which **merges** ellipses has a low $v$. For each panel we show the worst ellipse and the worst cluster.

# %%
results = {(v, n): dl.compare(truth[:n], fit.labels) for (v, n), fit in fits.items()}
rows = [(*key, r.reference.w.min(), r.trial.v.min(), r.overall.AR) for key, r in results.items()]
grades = pd.DataFrame(rows, columns=["σ²", "n", "lowest w", "lowest v", "AR"])
grades = grades.set_index(["σ²", "n"]).sort_index()

# %% tags=["nbval-ignore-output"]
grades.unstack().sort_index(ascending=False).round(2)

# %%
assert (grades.loc[1, "lowest w"] == 1).all() and (grades.loc[1, "lowest v"] < 0.4).all()
assert (grades.drop(1)["lowest v"] == 1).all() and (grades.loc[0.0025, "lowest w"] < 0.2).all()

# %% [markdown]
# AR is poor in the top row and in the bottom row, and says nothing more. The other two indices show that these are opposite failures. At σ² = 1 every ellipse is whole ($w = 1$), and they are merged. In all the other rows every cluster is pure ($v = 1$), and ellipses are split. This is the paper's remark, in numbers: with a small σ², the clusters are at least *parts* of the true groups. That is the kinder mistake, since parts can be joined afterwards.
#
# The second row is the interesting one. Its AR is respectable, and the per-cluster table says exactly what went wrong.

# %% tags=["nbval-ignore-output"]
result = results[0.1, 500]
assert (result.reference.w < 1).sum() == 1
result.reference.round(2)

# %% [markdown]
# Two ellipses are perfect. The third, which is the longest, has been cut in half.
#
# ## The window of σ²
#
# Δ predicts both ends of the range in which the answer is right.
#
# *Merging.* By [eq. (7)](06-the-function-delta.ipynb) the three ellipses beat one cell as long as their variance term exceeds their entropy.
#
# *Splitting.* An ellipse is a stretched disc. If its long semi-axis is $a$, cutting across that axis gains $8a^2/(9\pi^2\sigma^2) - \ln 2$ for each unit of its mass, by [(8.1)](08-the-disc.ipynb). Along that axis its variance is $a^2/4$, which lets us read $a$ off a large sample.

# %%
many, component = samples.ellipses(200_000)
terms = dl.delta_terms(many, component, 1)
merge_above = terms.variance / terms.entropy

longest = max(4 * np.linalg.eigvalsh(np.cov(many[component == k].T))[-1] for k in range(3))
split_below = 8 * longest / (9 * np.pi**2 * np.log(2))
print(f"Δ predicts the three ellipses for {split_below:.3f} < σ² < {merge_above:.2f}")

# %% [markdown]
# We compared only a few partitions, and the last chapters warned against that. So here is the test, on five samples of 2,000 points, with the predicted window shaded.

# %%
models, rows = [dl.Model(v) for v in np.geomspace(0.02, 1.5, 19)], []
for seed in range(5):
    sample, ellipse = samples.ellipses(2000, rng=seed)
    for fit in dl.map_path(sample, models, effort=0.03).fits:
        overall = dl.compare(ellipse, fit.labels).overall
        rows += [(fit.model.within, index, overall[index]) for index in ("W", "V")]
runs = pd.DataFrame(rows, columns=["σ²", "index", "value"])
perfect = runs.groupby("σ²").value.min() == 1
assert perfect[1.1 * split_below : 0.9 * merge_above].all()
assert not perfect[: 0.9 * split_below].any() and not perfect[1.1 * merge_above :].any()

# %%
ax = plots.spread(runs, "σ²", "value", by="index", xscale="log", ylabel="Wallace index")
ax.axvspan(split_below, merge_above, color="grey", alpha=0.15)
ax.figure


# %% [markdown]
# **Computed:** W, the weighted mean of the $w$, falls to the left of the window, and V to the right. Inside it both are 1, except at its very edge, where some samples still split the longest ellipse. None of the paper's four values of σ² happens to land in it for our ellipses, but the slider does.


# %%
def draw(variance):
    labels = dl.map_partition(x, dl.Model(variance), effort=0.3).labels
    result = dl.compare(np.array(["left", "right", "bottom"])[truth], labels)
    fig, (points, kept, pure) = plots.figure(3, size=(3.2, 3.1), width_ratios=[2, 1, 1])
    plots.clusters(x, labels, ax=points, title=f"σ² = {variance:g}: AR = {result.overall.AR:.2f}")
    plots.indices(result, "reference", ax=kept, title="Kept whole?", ylabel="ellipse (points)")
    plots.indices(result, "trial", ax=pure, title="Pure?", ylabel="cluster (points)")
    return fig


widgets.Slider(
    draw, [0.0025, 0.005, 0.01, 0.02, 0.05, 0.07, 0.1, 0.2, 0.3, 0.5, 0.7, 1], start=0.07
)

# %% [markdown]
# ## What to take away
#
# - Well separated groups are recovered over a window of σ². Its lower end is set by the longest group, and its upper end by the distances between groups.
# - Too small a σ² splits, and $w$ shows it. Too large a σ² merges, and $v$ shows it. AR shows only that something is wrong.
# - The window can be empty, if one group is long compared with the gaps between the others.
#
# **Exercise.** Stretch the data sideways, with `x * [5, 1]`. Is there still a σ² that finds the ellipses? Is there a $\Sigma$?
#
# <details><summary>Solution</summary>
#
# The bottom ellipse is now far longer than its distance from the others, so any σ² small enough to part them also cuts it. But the model is equivariant: `dl.Model([25 * 0.2, 0.2], between=[25, 1])` gives exactly the partition that σ² = 0.2 gave before. Choosing $\Sigma$ includes choosing the units.
#
# </details>
#
# Previous: [11. Unbounded data](11-unbounded-data.ipynb) · Next: [13. The MAP and the posterior](13-the-map-and-the-posterior.ipynb)
