from collections import Counter

import numpy as np
import plain
import pytest
from scipy import stats

import dpmmlit as dl
from dpmmlit import geometry, samples


@pytest.mark.parametrize(
    "draw",
    [
        samples.disc,
        lambda n: samples.ellipses(n)[0],
        lambda n: samples.two_normals(n)[0],
        lambda n: samples.mixture(n, dl.Model(0.1, alpha=3), d=2)[0],
    ],
)
def test_a_longer_sample_begins_with_the_shorter(draw):
    assert np.allclose(draw(200)[:30], draw(30))


def test_laws():
    assert stats.kstest((samples.disc(5000) ** 2).sum(axis=1), "uniform").statistic < 0.025
    x, side = samples.two_normals(5000, mu=2)
    assert stats.kstest(x - np.where(side, 2, -2), "norm").statistic < 0.025
    assert geometry.almost_disjoint(*samples.ellipses(5000))


@pytest.mark.parametrize("components", [None, 2])
def test_mixture_partitions_follow_the_prior(components):
    model = dl.Model(1, alpha=2, components=components)
    seen = Counter(tuple(samples.mixture(3, model, rng=seed)[1]) for seed in range(3000))
    odds = {p: np.exp(plain.log_prior_weight(np.bincount(p), model)) for p in plain.partitions(3)}
    assert all(abs(seen[p] / 3000 - odds[p] / sum(odds.values())) < 0.03 for p in odds)
