"""Call each kernel once, so that numba's cache is full before a reader arrives."""

import numpy as np
from scipy import stats

import dpmmlit as dl
from dpmmlit import samples

x, model = samples.disc(70_000), dl.Model(0.1)
labels = dl.map_partition(x, model, effort=0.01).labels
dl.compare(labels, labels)
dl.map_partition(np.tile(x[:50], 4), model, effort=0.1)
dl.map_partition(x[:100, 0], model)
dl.exact_posterior(x[:5], model)
draws = dl.sample_posterior(x[:30], model, 10)
draws.similarity()
draws.point_estimate()
dl.maximize_delta(stats.uniform(), 0.01).upper_bound()
dl.maximize_delta(dl.Disc(), 0.1)
