# %% [markdown]
# # 15. Corrections
#
# Working through a paper line by line turns up slips, as it would in this book. These are the ones that we found in the main text of Rajkowski (2019). **None of them touches a main result.** We have not seen the supplement, where some may be stated correctly. Each entry gives what is printed, what holds, and a cell that shows it.

# %%
import numpy as np
import shapely
from scipy import stats
from scipy.optimize import brentq

import dpmmlit as dl

uniform, exponential = stats.uniform(-1, 2), stats.expon()

# %% [markdown]
# ## 1. Eq. (7): whose entropy?
#
# *Printed:* Δ subtracts the entropy of $Z$, the mean of the cell that $X$ falls in.
#
# *Correct:* it subtracts the entropy of the partition. The two agree when the cells have different means, as convex cells do. Cut $[-1, 1]$ into its middle half and the rest: both cells have mean 0, so $Z$ is constant and the printed formula gives 0. See [chapter 6](06-the-function-delta.ipynb).

# %%
x = np.linspace(-1, 1, 1000)
value = dl.delta(x, abs(x) < 0.5, 1)
assert np.isclose(value, -np.log(2))
print(f"Eq. (6) gives {value:.4f}")

# %% [markdown]
# ## 2. §3.1: the length of a cell
#
# *Printed:* a segment of length $2R/\sqrt3$ has variance $R$.
#
# *Correct:* there are about $R/\sqrt3$ cells, so each has length $2\sqrt3/R$ and variance $1/R^2 = \Sigma$. The conclusion drawn, that the cells adapt to the assumed variance, is right. See [chapter 7](07-the-interval.ipynb).

# %%
R = 5 * np.sqrt(3)
length = np.diff(dl.maximize_delta(uniform, 1 / R**2).cells)[0]
assert np.isclose(length, 2 * np.sqrt(3) / R) and np.isclose(length**2 / 12, 1 / R**2)
print(f"At R = {R:.2f} a cell has length {length:.1f}, not {2 * R / np.sqrt(3):.1f}")

# %% [markdown]
# ## 3. §3.1: equal cells for a fixed $K$
#
# *Printed:* for any fixed number of cells, equal lengths are best.
#
# *Correct:* they are, up to the best number of cells. Beyond it, unequal cells do better. The overall maximiser does have equal cells, and its $K$ is as printed. See [chapter 7](07-the-interval.ipynb).

# %%
equal, unequal = dl.delta(uniform, [0], 1), dl.delta(uniform, [0.8], 1)
assert unequal > equal
print(f"Σ = 1, K = 2: equal cells give {equal:.3f}, and masses (0.9, 0.1) give {unequal:.3f}")


# %% [markdown]
# ## 4. §3.2: halving a long interval
#
# *Printed:* for the exponential law at $\Sigma = 4$, dividing an interval longer than 3 into two equally probable parts raises Δ.
#
# *Correct:* that needs $\Sigma$ below about 0.222. At $\Sigma = 4$ every such halving loses, even that of a half-line, whose parts lie farthest apart. The conclusion, that no finite partition is best, holds for every $\Sigma$, by a cut far out in the tail. See [chapter 11](11-unbounded-data.ipynb).


# %%
def halving(length, variance):
    middle = exponential.ppf(exponential.cdf(length) / 2)
    halves, whole = [(0, middle), (middle, length)], [(0, length)]
    return dl.delta(exponential, halves, variance) - dl.delta(exponential, whole, variance)


assert all(halving(length, 4) < 0 for length in (3, 5, 10, np.inf))
assert dl.delta(exponential, [10], 4) > dl.delta(exponential, [], 4)
print(f"Halving a length of 3 pays below Σ = {brentq(lambda v: halving(3, v), 0.1, 4):.6f}")

# %% [markdown]
# ## 5. §3.4: the half discs
#
# *Printed:* with $R = I$, the halves of a disc of radius $r$ have $\Delta = 2r^2/9 - \ln 2$.
#
# *Correct:* $8r^2/(9\pi^2) - \ln 2$, because the centroid of a half disc lies at $4r/3\pi$. The halves still win for large $r$, so the maximiser is still not unique. See [chapter 8](08-the-disc.ipynb).

# %%
r, halves = 2, [shapely.box(-9, -9, 0, 9), shapely.box(0, -9, 9, 9)]
value = dl.delta(dl.Disc(r), halves, 1)
assert np.isclose(value, 8 * r**2 / (9 * np.pi**2) - np.log(2))
print(f"At r = {r}: Δ = {value:.4f}, where the printed formula has {2 * r**2 / 9 - np.log(2):.4f}")

# %% [markdown]
# ## 6. Before Theorem 5: the fourth moment
#
# *Printed:* the law of Theorem 5, with mass $q(1 - q)^j$ at $18^j$ and $q = 1/36$, has a finite fourth moment.
#
# *Correct:* even its mean is infinite. The fourth moment is finite if $1 - q < 18^{-4}$. The theorem is true for the printed law and for the repaired one. See [chapter 11](11-unbounded-data.ipynb).

# %%
j = np.arange(6)
printed = (1 / 36) * (35 / 36) ** j * 18.0**j
ratio = 1 / (2 * 18**4)
repaired = (1 - ratio) * ratio**j * 18.0 ** (4 * j)
assert np.allclose(printed[1:] / printed[:-1], 17.5)
assert np.allclose(repaired[1:] / repaired[:-1], 0.5)
print("Terms of E X, as printed: ", ", ".join(f"{term:.3g}" for term in printed))
print("Terms of E X⁴, repaired:  ", ", ".join(f"{term:.3g}" for term in repaired))

# %% [markdown]
# ## 7. Two subscripts
#
# In Proposition 2 and the paragraph after it, the average is of $\|x_i\|^2$, not $\|x_n\|^2$. As printed, the condition would ask for a bounded sequence, which is much stronger. In §3.1 the last cell's length is $2p_K$, not $2p_n$.

# %%
x = np.random.default_rng(0).exponential(size=100_000)
as_printed, as_meant = x**2, np.cumsum(x**2) / np.arange(1, len(x) + 1)
print(
    f"On an exponential sample it reaches {as_printed.max():.0f} as printed, and {as_meant.max():.1f} as meant"
)

# %% [markdown]
# ## What held
#
# We checked eq. (5), the best $K$ of §3.1, the −0.0046 of §3.3, Lemma 7, and every index on the slides of Warrens and van der Hoef. All hold as printed.
#
# Two things are true as printed but easy to misread. In §3.3 one cluster beats the half-lines, yet it is not the MAP ([chapter 10](10-two-normals.ipynb)). And eq. (8) pads with empty sets, so under the Hausdorff distance, families of different sizes are infinitely far apart ([chapter 9](09-convergence.ipynb)).
#
# Previous: [14. Your own data](14-your-own-data.ipynb) · Back to [1. Start here](01-start-here.ipynb)
