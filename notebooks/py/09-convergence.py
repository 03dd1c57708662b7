# %% [markdown]
# # 9. Convergence
#
# In the last two chapters, MAPs of large samples looked like the maximisers of Δ. The paper's main theorem says that they must. This chapter explains what it means for one partition to approach another, walks through the proof link by link, and then measures the approach on up to a million points. You will see $\alpha$ and $T$ lose their say.

# %%
from functools import partial

import numpy as np
import pandas as pd
import shapely
from scipy import stats
from scipy.optimize import minimize_scalar
from shapely.affinity import rotate

import dpmmlit as dl
from dpmmlit import geometry, plots, samples, widgets

P = stats.uniform(-1, 2)

# %% [markdown]
# ## Distances between partitions
#
# A MAP is a partition of $n$ points, and a maximiser of Δ is a partition of space. To compare them, replace each cluster by its convex hull. Call that family of hulls $\hat{\mathcal A}_n$.
#
# There are two distances between sets. The **Hausdorff distance** $\varrho_H(A, B)$ is the farthest that a point of either set lies from the other. The distance $d_P(A, B)$ is the probability that $X$ falls in one set and not in the other. Either extends to families: pad the shorter family with empty sets, pair the sets off in the best way, and report the worst pair.
#
# $$\bar d(\mathcal A, \mathcal B) = \min_{\pi}\, \max_k\; d\big(A_k, B_{\pi(k)}\big) \tag{8}$$
#
# Here $\pi$ runs over all pairings. As an example, take the two halves of the interval, and the same with a sliver cut off.

# %%
d_P = partial(geometry.symmetric_difference, distribution=P)
halves, with_sliver = [(-1, 0), (0, 1)], [(0, 0.98), (-1, 0), (0.98, 1)]
print(f"d_P:       {geometry.family_distance(halves, with_sliver, d_P):.2f}")
print(f"Hausdorff: {geometry.family_distance(halves, with_sliver, geometry.hausdorff)}")


# %% [markdown]
# The sliver is paired with the empty set. For $d_P$ that costs only its mass. But no point is near the empty set, so in the Hausdorff distance families of different sizes are infinitely far apart.
#
# ## Proposition 3
#
# > Let $P$ have a density and bounded support. Then Δ has a maximiser among finite $P$-partitions, and almost surely the distance $\overline{d_P}$ from $\hat{\mathcal A}_n$ to the nearest maximiser tends to 0.
#
# It says "the nearest" because, as on the disc, there may be many, and the MAP is free to wander among them.
#
# ## The proof, in five links
#
# What follows is a **sketch**; the full argument is in the paper's §4.3 and its supplement. [Lemma 7](06-the-function-delta.ipynb) is not enough, because it is about cells fixed in advance, while the MAP picks its cells after seeing the data, and could pick ones on which the sample flatters it.
#
# **1. Lemma 9: no convex set is flattered.** Let $P_n(C)$ be the share of the sample in $C$. If $P$ has a density, then almost surely
#
# $$\sup_{C \text{ convex}} |P_n(C) - P(C)| \to 0. \tag{$*$}$$
#
# This is from Elker, Pollard and Stute (1979), whose condition is weaker: the boundary of each convex set must lie in countably many hyperplanes, apart from a set of mass zero. It applies to us because MAP clusters are convex (Proposition 1). On the line the convex sets are intervals, and the supremum is easy to find.


# %%
def worst_interval(x):
    excess = np.arange(1, len(x) + 1) / len(x) - P.cdf(np.sort(x))
    return excess.max() - excess.min() + 1 / len(x)


x = P.rvs(1_000_000, random_state=np.random.default_rng(0))
for n in (100, 10_000, 1_000_000):
    assert worst_interval(x[:n]) < 2.5 / np.sqrt(n)
    print(f"n = {n:>9,}: {worst_interval(x[:n]):.4f}")

# %% [markdown]
# Without such a condition $(*)$ can fail completely. Let $P$ be uniform on a *circle*. The hull of the sample holds all of the sample, and none of the rest of the circle: $P_n = 1$ and $P = 0$.

# %%
angles = np.random.default_rng(0).uniform(0, 2 * np.pi, (2, 500))
seen, fresh = np.stack([np.cos(angles), np.sin(angles)], axis=-1)
(hull,) = geometry.hulls(seen, np.zeros(500))
assert shapely.intersects_xy(hull, seen).all() and not shapely.intersects_xy(hull, fresh).any()

# %% [markdown]
# **2. Lemma 10: Lemma 7 holds for the MAP's own hulls.** With bounded support and $(*)$, almost surely
#
# $$\frac1n \ln Q(\text{MAP}) - \ln\frac ne - \Delta(\hat{\mathcal A}_n) \to 0.$$
#
# By Corollary 4 the clusters are few and large, so the expansion (6.1) applies to them. By $(*)$ their shares and means are close to the masses and means of their hulls. **Computed**, at σ² = 0.04:

# %%
for n in (100, 10_000, 1_000_000):
    fit = dl.map_partition(x[:n], dl.Model(0.04))
    of_hulls = dl.delta(P, geometry.hulls(x[:n], fit.labels), 0.04)
    difference = fit.log_score / n - np.log(n / np.e) - of_hulls
    assert abs(difference) < 12 / np.sqrt(n)
    print(f"n = {n:>9,}: Δ of the hulls is {of_hulls:.4f}, and the difference is {difference:+.4f}")


# %% [markdown]
# **3. Theorem 11 and Remark 13: the hulls have limits.** Theorem 11 is Blaschke's selection theorem: a bounded sequence of closed convex sets has a subsequence that converges in $\varrho_H$. Remark 13 carries this over to families of at most $K$ sets under (8). Pass to a subsequence on which the number of sets is constant, then apply the theorem to each set in turn. Corollary 4 supplies the $K$.
#
# **4. Theorem 12: such limits carry their mass with them.** If $P$ has a density, convex sets that converge in $\varrho_H$ converge in $d_P$, because they differ only in a thin shell round the limit's boundary, and that boundary has no mass. So Δ is continuous along the subsequence. (An atom would spoil it: $[1/j, 1] \to [0, 1]$, but if $P$ has an atom at 0 the masses do not converge.)
#
# **5. Theorem 14: every limit maximises Δ.** The hulls are almost disjoint and hold the whole sample, so a limit is a $P$-partition. The MAP scores at least as well as the partition induced by any rival $\mathcal B$. Apply Lemma 10 to the one side and Lemma 7 to the other, and the limit has a Δ of at least $\Delta(\mathcal B)$.
#
# Proposition 3 follows. If the distance to the maximisers stayed above some $\varepsilon$ along a subsequence, links 3 to 5 would find in it a further subsequence that converges to one.
#
# ## On the line
#
# At σ² = 0.04 the maximiser is three equal cells. We measure the distance to it from the exact MAPs of eight growing samples.


# %%
def distance(x, model, measure=d_P):
    cuts = dl.maximize_delta(P, model.within, max_cells=model.components).cells
    hulls = geometry.hulls(x, dl.map_partition(x, model).labels)
    return geometry.family_distance(hulls, list(zip([-1, *cuts], [*cuts, 1], strict=True)), measure)


sizes, rows = [100, 1000, 10_000, 100_000, 1_000_000], []
for seed in range(8):
    sample = P.rvs(sizes[-1], random_state=np.random.default_rng(seed))
    rows += [(n, distance(sample[:n], dl.Model(0.04))) for n in sizes]
runs = pd.DataFrame(rows, columns=["n", "distance"])

# %%
scaled = (runs.distance * np.sqrt(runs.n)).groupby(runs.n).median()
assert scaled.between(0.5, 2).all() and runs[runs.n == sizes[-1]].distance.max() < 0.01
ax = plots.spread(runs, "n", "distance", xscale="log", yscale="log", ylabel=r"$\overline{d_P}$")
ax.plot(sizes, np.power(sizes, -0.5), "k:", label="$n^{-1/2}$")
ax.legend()
ax.figure


# %% [markdown]
# It converges at about the pace $n^{-1/2}$, and we **conjecture** that this is the rate. Moving a cut by $h$ lowers Δ by about $h^2$. The points that change sides score almost the same in either cell, by (6.3), so the move changes the sampling noise by only about $h/\sqrt n$. The two balance at $h = n^{-1/2}$.
#
# The slider shows one sample's cuts closing in on the maximiser's.


# %%
def draw(variance):
    fig, ax = plots.figure()
    for n in np.geomspace(30, 100_000, 22).astype(int):
        hulls = geometry.hulls(x[:n], dl.map_partition(x[:n], dl.Model(variance)).labels)
        for place, ends in enumerate(sorted(hulls)):
            ax.plot(
                [n, n], ends, color=plots.COLOURS[place % 8], linewidth=7, solid_capstyle="butt"
            )
    ax.hlines(dl.maximize_delta(P, variance).cells, 25, 120_000, "black", "dashed", linewidth=1)
    ax.set(xscale="log", xlabel="n", ylabel="hulls of the MAP", title=f"σ² = {variance:g}")
    return fig


widgets.Slider(draw, [0.005, 0.01, 0.02, 0.028, 0.04, 0.057, 0.1, 0.18, 0.3], start=0.04)

# %% [markdown]
# Try 0.028, 0.057 and 0.18. They lie almost on steps of the staircase (7.3), where two maximisers tie, and the MAP takes very long to choose.
#
# ## On the disc, up to rotation
#
# At σ² = 0.11 the best partitions known are three sectors, turned by any angle. So we look for the turn that comes nearest. Both the MAP and the maximiser come from searches here, which makes this a weaker test than the last.

# %%
disc, on_disc = dl.Disc(), partial(geometry.symmetric_difference, distribution=dl.Disc())
sectors = dl.maximize_delta(disc, 0.11).cells


def distance_up_to_rotation(hulls):
    def turned(degrees):
        cells = [rotate(cell, degrees, origin=(0, 0)) for cell in sectors]
        return geometry.family_distance(hulls, cells, on_disc)

    rough = min(range(0, 120, 10), key=turned)
    return minimize_scalar(turned, bounds=(rough - 10, rough + 10), options={"xatol": 0.1}).fun


# %%
rows = []
for seed in range(5):
    for n in (300, 1000, 3000, 10_000, 30_000, 100_000):
        sample = samples.disc(n, rng=seed)
        fit = dl.map_partition(sample, dl.Model(0.11), effort=0.05)
        angle = np.degrees(np.arctan2(*fit.means[0, ::-1])) % 120
        rows.append((seed, n, distance_up_to_rotation(geometry.hulls(sample, fit.labels)), angle))
runs = pd.DataFrame(rows, columns=["sample", "n", "distance", "angle"])
assert runs[runs.n == 100_000].distance.median() < runs[runs.n == 300].distance.median() / 4

# %%
fig, (left, right) = plots.figure(2, size=(4.6, 3))
plots.spread(runs, "n", "distance", ax=left, xscale="log", yscale="log", title="The shape settles")
angles = runs.pivot(index="n", columns="sample", values="angle")
right.plot(angles.index, np.unwrap(angles, period=120, axis=0), "o-", markersize=4)
right.set(xscale="log", xlabel="n", ylabel="direction, degrees")
right.set_title("The direction wanders", fontsize=10.5)
fig

# %% [markdown]
# ## α and T cease to matter
#
# Δ contains neither, so the limit cannot depend on them. Here are five very different priors, on one sample from the interval with σ² = 0.04.

# %%
priors = {
    "α = 1, T = 1": dl.Model(0.04),
    "α = 100": dl.Model(0.04, alpha=100),
    "α = 10⁻²⁰": dl.Model(0.04, alpha=1e-20),
    "T = 10⁻⁴": dl.Model(0.04, between=1e-4),
    "T = 10⁸⁰": dl.Model(0.04, between=1e80),
}
sizes = pd.Index(np.geomspace(10, 300_000, 19).astype(int), name="n")
counts = pd.DataFrame(
    {name: [dl.map_partition(x[:n], m).n_clusters for n in sizes] for name, m in priors.items()},
    sizes,
)

# %%
assert counts.iloc[0].nunique() >= 3 and (counts.iloc[-1] == 3).all()
plots.curves(counts, style="o-", xscale="log", yscale="log", ylabel="clusters in the MAP").figure

# %% [markdown]
# They disagree wildly at first, and all end at three. By (6.1), $\alpha$ and a large $T$ enter $\ln Q$ only through their logarithms, once for each cluster, while Δ is multiplied by $n$. Tuning $\alpha$ to get the number of clusters that you want is therefore hopeless on a large sample.
#
# ## The finite mixture
#
# With $K_{\max}$ components, Proposition 3 holds with the maximisers among partitions of at most $K_{\max}$ cells (the paper's §2.2). At σ² = 0.01, Δ wants six. A cap of four is used in full, and a cap of twenty is not.

# %%
for components in (4, 20):
    model = dl.Model(0.01, components=components)
    small, large = (distance(x[:n], model) for n in (300, 300_000))
    assert large < min(small, 0.02)
    count = dl.map_partition(x[:300_000], model).n_clusters
    print(
        f"K_max = {components:>2}: {count} clusters; the distance falls from {small:.3f} to {large:.3f}"
    )

# %% [markdown]
# ## What to take away
#
# - With bounded support and a density, the MAP approaches the set of maximisers of Δ. It converges if there is only one.
# - That set depends on $P$ and $\Sigma$ alone. It is not an estimate of "the true clusters"; nothing in the theorem mentions any.
# - Convergence is slow: on a few hundred points, the borders of a MAP are still largely accident.
#
# **Exercise.** `distance` accepts `measure=geometry.hausdorff`. For the uniform law, does the MAP converge in that distance too?
#
# <details><summary>Solution</summary>
#
# Yes. By Corollary 4 no cluster is a sliver, so once $\overline{d_P}$ is small the counts agree, and then the ends of the intervals must be close. Until the counts agree the distance is infinite: try `distance(x[:100], dl.Model(0.005), geometry.hausdorff)`.
#
# </details>
#
# Previous: [8. The disc](08-the-disc.ipynb) · Next: [10. Two normals](10-two-normals.ipynb)
