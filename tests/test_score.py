import numpy as np
import plain
import pytest
from scipy import stats

import dpmmlit as dl


@pytest.mark.parametrize("seed", range(12))
def test_score_is_the_printed_formula(seed, random_model):
    rng = np.random.default_rng(seed)
    d = 1 + seed % 4
    x, labels, model = rng.normal(size=(9, d)), rng.integers(3, size=9), random_model(rng, d)
    assert dl.log_score(x, labels, model) == pytest.approx(plain.log_q(x, labels, model))


@pytest.mark.parametrize("seed", range(8))
def test_log_joint_is_prior_times_normal_density(seed, random_model):
    rng = np.random.default_rng(seed)
    x, model = rng.normal(size=(7, 2)), random_model(rng, 2)
    fit = dl.map_partition(x, model)
    together = fit.labels[:, None] == fit.labels
    covariance = np.kron(np.eye(7), model.within) + np.kron(together, model.between)
    density = stats.multivariate_normal(np.tile(model.mean, 7), covariance).logpdf(x.ravel())
    prior = plain.log_prior_weight(fit.sizes, model) - np.log(model.alpha + np.arange(7)).sum()
    assert fit.log_joint == pytest.approx(prior + density)
    assert np.allclose(fit.means, [x[fit.labels == k].mean(axis=0) for k in range(fit.n_clusters)])


def test_worked_example_in_the_plane():
    x = [[0, 0], [0.5, 0.2], [2, -1], [2.4, -0.6], [-1, 1.5]]
    model = dl.Model([[0.5, 0.2], [0.2, 0.3]], between=[[2, -0.7], [-0.7, 1]], alpha=1.5)
    fit = dl.map_partition(x, model)
    assert fit.labels.tolist() == [0, 0, 1, 1, 2]
    assert fit.log_score == pytest.approx(24.97701323)
    assert fit.log_joint - fit.log_score == pytest.approx(-41.56363326)
    assert dl.log_score(x, list("aaaaa"), model) == pytest.approx(4.40404734)


def test_large_cluster_does_not_underflow():
    assert dl.log_score(np.zeros(2000), [0] * 2000, dl.Model(1)) == pytest.approx(13195.122747)


def test_variances_may_be_a_number_a_vector_or_a_matrix():
    x, labels = np.random.default_rng(0).normal(size=(6, 2)), [0, 0, 1, 1, 1, 2]
    for within in (0.5, [0.5, 2], np.diag([0.5, 2])):
        model = dl.Model(within, between=[3, 1])
        assert dl.log_score(x, labels, model) == pytest.approx(plain.log_q(x, labels, model))


def test_finite_mixture_tends_to_the_restaurant():
    x, labels = [0, 1, 5], [0, 0, 1]
    many = dl.log_score(x, labels, dl.Model(1, components=10**9))
    assert many == pytest.approx(dl.log_score(x, labels, dl.Model(1)))
    assert dl.log_score(x, labels, dl.Model(1, components=1)) == -np.inf
