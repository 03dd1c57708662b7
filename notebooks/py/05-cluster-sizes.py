# %% [markdown]
# # 5. Cluster sizes
#
# The Chinese restaurant keeps opening tables: $n$ guests fill about $\alpha \ln n$ of them, and the newest are tiny. Does the MAP partition fill up with crumbs too? It does not, at least where the data are dense. This chapter proves that every MAP cluster which meets a fixed ball holds a fixed share of the sample, so that the number of such clusters stops growing. You will also see where the crumbs go instead.

# %%
import numpy as np
import pandas as pd

import dpmmlit as dl
from dpmmlit import plots, samples, widgets

# %% [markdown]
# ## Proposition 2 and Corollary 2
#
# Take any infinite sequence of points, random or not, and for each $n$ a MAP partition of the first $n$. Say that a cluster *meets the ball* if one of its points has $\|x_i\| < r$.
#
# > **Proposition 2.** Suppose that the averages $\frac1n \sum_{i \le n} \|x_i\|^2$ are bounded. Then for each $r$ there is a $c > 0$ such that, for all large $n$, every cluster that meets the ball has at least $cn$ points.
# >
# > **Corollary 2.** The number of clusters that meet the ball stays bounded.
#
# The corollary is immediate: there is room for only $1/c$ such clusters. Here is the paper's Figure 2, redrawn on a normal sample. Clusters that meet the red circle are coloured.

# %%
cloud = np.random.default_rng(0).normal(size=(10_000, 2))


def meets_ball(x, fit, r):
    """The labels of the clusters that have a point within r of the origin."""
    return np.unique(fit.labels[np.linalg.norm(x.reshape(len(x), -1), axis=1) < r])


# %%
def figure_2(n, variance, ax=None):
    x = cloud[:n]
    fit = dl.map_partition(x, dl.Model(variance), effort=0.1)
    near = meets_ball(x, fit, r=0.8)
    shown, title = np.isin(fit.labels, near), f"n = {n:,}: {len(near)} of {fit.n_clusters} clusters"
    ax = plots.clusters(x[shown], fit.labels[shown], ax=ax, title=title, xlim=(-4, 4), ylim=(-4, 4))
    ax.plot(*x[~shown].T, ".", color="silver", markersize=2.5, zorder=0)
    turn = np.linspace(0, 2 * np.pi, 100)
    ax.plot(0.8 * np.cos(turn), 0.8 * np.sin(turn), color="red")
    return ax


# %%
fig, axes = plots.figure(3, sharey=True)
for ax, n in zip(axes, [100, 1000, 10_000], strict=True):
    figure_2(n, 0.15, ax)
fig

# %% [markdown]
# New clusters keep appearing, but on the outskirts. The number at the circle depends on σ², and the slider shows how.

# %%
widgets.Slider(lambda v: figure_2(2000, v), [0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 1], start=0.05)

# %% [markdown]
# ## Why it is true
#
# The paper leaves the proof to its supplement. The one below has two steps: some cluster is huge, and a huge cluster swallows any small one nearby. We use the coordinates $z$ and the cluster score [(2.2)](02-the-model.ipynb). Let $M$ bound the averages of $\|z_i\|^2$, and let $\ell$ be the size of the largest cluster.
#
# **Proof, step 1: $\ell$ is proportional to $n$.** In any partition the quadratic terms of (2.2) add up to at most $nM/2$, and a cluster of size $m$ has $\alpha\,(m - 1)! \le \max(\alpha, \ell)^m$. So the MAP has $\ln Q \le n \ln \max(\alpha, \ell) + nM/2$. It is also at least as good as one single cluster, which by Stirling's formula has $\ln Q \ge n \ln n - n - O(\ln n)$. Hence $\ell \ge bn$ for large $n$, with any $b < e^{-1 - M/2}$. The posterior mean $\hat\theta$ of that cluster's centre then has $\|\hat\theta\|^2 \le nM/\ell \le M/b$.
#
# **Step 2: move one point.** Take a point $z$ in another cluster, of size $m$, and move it to the largest. The prior is multiplied by $\ell/(m - 1)$, or by $\ell/\alpha$ if the point was alone. The determinants cost at most a factor $2^{d/2}$. The quadratic terms cost at most $\frac12\|z - \hat\theta\|^2$, because a cluster's is $\frac12\sum_i\|z_i\|^2 - \frac12\min_\theta\big[\sum_i\|z_i - \theta\|^2 + \sum_k\theta_k^2/t_k\big]$, and that minimum cannot rise when $z$ leaves, and rises by at most $\|z - \hat\theta\|^2$ when $z$ joins. A MAP cannot gain by the move, so
#
# $$\max(m - 1, \alpha) \;\ge\; 2^{-d/2}\, \ell\, \exp\big\{-\tfrac12 \|z - \hat\theta\|^2\big\}. \tag{5.1}$$
#
# For $z$ in a fixed ball, step 1 makes the right side at least a constant times $n$. ∎
#
# Inequality (5.1) holds for each point outside the largest cluster, in each MAP and at any $n$. **Computed**, on exact MAPs of heavy-tailed samples:

# %%
rng = np.random.default_rng(1)
for _ in range(200):
    x, variance, alpha = rng.standard_t(3, 300), 10 ** rng.uniform(-1, 1), 10 ** rng.uniform(-1, 1)
    fit = dl.map_partition(x, dl.Model(variance, alpha=alpha))
    largest, ell, m = fit.sizes.argmax(), fit.sizes.max(), fit.sizes[fit.labels]
    theta = fit.means[largest, 0] * ell / (ell + variance)
    floor = ell / np.sqrt(2) * np.exp(-((x - theta) ** 2) / (2 * variance))
    assert np.all((np.maximum(m - 1, alpha) >= floor) | (fit.labels == largest))


# %% [markdown]
# The floor falls like a normal density as the point moves away. That is why the proposition needs its ball: far out, a cluster may be as small as it likes.
#
# ## Random data: Corollaries 3 and 4
#
# If the points are independent draws from a law $P$, the law of large numbers supplies the bounded averages. That **proves** the following.
#
# > **Corollary 3.** If $E\|X\|^4 < \infty$, then almost surely, for each ball, (a) the clusters that meet it hold at least a fixed share of the points in the long run, and (b) their number is bounded.
# >
# > **Corollary 4.** If $P$ has bounded support, then (a) and (b) hold for *all* the clusters, since one ball meets them all.
#
# Kolmogorov's strong law needs only $E\|X\|^2 < \infty$, so that is enough. To watch it, we follow several samples on the line, where the MAP is exact, with σ² = 0.1 and $r = 0.8$.


# %%
def follow(sample, model, seeds=6, sizes=(100, 300, 1000, 3000, 10_000, 30_000, 100_000)):
    for seed in range(seeds):
        x = sample(np.random.default_rng(seed), max(sizes))
        for n in sizes:
            fit = dl.map_partition(x[:n], model)
            groups = {
                "all": fit.sizes,
                "meeting the ball": fit.sizes[meets_ball(x[:n], fit, r=0.8)],
            }
            for name, m in groups.items():
                yield {"n": n, "clusters": name, "number": len(m), "smallest share": m.min() / n}


# %%
def show(sample, model, **options):
    runs = pd.DataFrame(follow(sample, model, **options))
    fig, (left, right) = plots.figure(2, size=(4.6, 2.9))
    plots.spread(runs, "n", "smallest share", by="clusters", ax=left, xscale="log", yscale="log")
    plots.spread(runs, "n", "number", by="clusters", ax=right, xscale="log")
    return fig, runs[runs.n == runs.n.max()].groupby("clusters").max()


# %%
fig, last = show(lambda rng, n: rng.laplace(size=n), dl.Model(0.1))
assert last["smallest share"]["all"] < 0.001 and last.number["meeting the ball"] <= 3
fig

# %% [markdown]
# Each dot is one sample, and the lines join the medians. The Laplace law has every moment but unbounded support. Near the origin the picture soon freezes, as Corollary 3 says. Overall the smallest share falls like $1/n$ and the count keeps rising, so Corollary 4 does need its bounded support; [chapter 11](11-unbounded-data.ipynb) returns to this.
#
# With bounded support nothing is left to grow. Here $P$ is uniform on $[-2, 2]$.

# %%
fig, last = show(lambda rng, n: rng.uniform(-2, 2, n), dl.Model(0.1))
assert last.number["all"] == 4 and last["smallest share"]["all"] > 0.2
fig

# %% [markdown]
# ## The finite mixture
#
# With at most $K_{\max}$ clusters, step 1 is trivial: $\ell \ge n/K_{\max}$. In step 2 the prior is multiplied by $(\ell + \gamma)/(m - 1 + \gamma)$, or by at least $\ell/\alpha$ for a lone point. So Proposition 2 is **proved** for this prior too. **Computed**, for the Laplace law: a cap of 7 also stops the crumbs, because the bulk can use all seven clusters. (With much heavier tails, the outliers take them instead.)

# %%
fig, last = show(lambda rng, n: rng.laplace(size=n), dl.Model(0.1, components=7), seeds=3)
assert last.number["all"] == 7 and last["smallest share"]["all"] > 0.005
fig

# %% [markdown]
# ## Data from the model itself (§5)
#
# What if the data really come from a Dirichlet process mixture? They are then not independent, but they are so *given* the random distribution $G$. And $\int \|\theta\|^2\, dG$ is almost surely finite, since its mean is $\operatorname{tr} T$. The averages of $\|x_i\|^2$ therefore converge, and Proposition 2 applies. That is **proved**, and it is a little odd: the true partition has ever more clusters in the ball, and the MAP, under the very model that made the data, has a bounded number.

# %%
model, rows = dl.Model(0.01, alpha=3), []
for seed in range(6):
    x, truth = samples.mixture(100_000, model, rng=seed)
    for n in (100, 1000, 10_000, 100_000):
        inside, fit = abs(x[:n, 0]) < 0.8, dl.map_partition(x[:n], model)
        for name, labels in {"true": truth[:n], "MAP": fit.labels}.items():
            rows.append((n, name, len(set(labels[inside]))))
runs = pd.DataFrame(rows, columns=["n", "partition", "clusters that meet the ball"])

# %%
medians = runs.groupby(["partition", "n"]).median().squeeze()
assert medians["true"].is_monotonic_increasing and medians["true"].max() > 3 * medians["MAP"].max()
plots.spread(runs, "n", "clusters that meet the ball", by="partition", xscale="log").figure

# %% [markdown]
# Whether the MAP's *total* count stays bounded here is a question that the paper leaves open. We take it up in [chapter 13](13-the-map-and-the-posterior.ipynb).
#
# ## Without the moment condition
#
# Let the points walk away: $x_i = i$. The averages of $x_i^2$ are unbounded, no cluster near the origin ever receives another point, and its share goes to zero.

# %%
shares = []
for n in (100, 1000, 10_000):
    fit = dl.map_partition(np.arange(n), dl.Model(1))
    shares.append(fit.sizes[0] / n)
    print(f"n = {n:>6}: the cluster of the origin has {fit.sizes[0]} points")
assert shares[-1] < shares[0] / 50

# %% [markdown]
# ## What to take away
#
# - Where data are dense, MAP clusters are large and few. The prior's habit of opening small tables does not survive maximisation.
# - Small MAP clusters do occur, but only far from every large one. They are outliers and tails.
# - "Bounded" does not mean "right". The uniform sample got four clusters, and [chapter 7](07-the-interval.ipynb) explains that number.
#
# **Exercise.** The Cauchy law has no second moment, so Proposition 2 is silent about it. Run `show` on Cauchy samples. Do the clusters at the ball stay large? Use (5.1) to explain what you see.
#
# <details><summary>Solution</summary>
#
# `show(lambda rng, n: rng.standard_cauchy(n), dl.Model(0.1))[0]` shows that they do. The moment condition served only to find one large cluster with a bounded centre. The Cauchy bulk supplies one anyway, and then (5.1) does the rest. The condition is sufficient, not necessary.
#
# </details>
#
# Previous: [4. Validity indices](04-validity-indices.ipynb) · Next: [6. The function Δ](06-the-function-delta.ipynb)
