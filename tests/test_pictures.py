import matplotlib
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import dpmmlit as dl
from dpmmlit import plots, samples, widgets
from dpmmlit._style import cluster_colours


@pytest.mark.parametrize("shape", [(1, 1), (40, 1), (2, 2), (40, 2), (40, 5)])
def test_clusters_are_drawn_without_touching_rc_params(shape):
    before, rng = dict(matplotlib.rcParams), np.random.default_rng(0)
    ax = plots.clusters(rng.normal(size=shape), rng.integers(3, size=shape[0]), title="mine")
    assert ax.figure._repr_png_().startswith(b"\x89PNG") and ax.get_title() == "mine"
    assert ax.get_xlabel() and ax.get_ylabel() and dict(matplotlib.rcParams) == before


def test_awkward_labels_and_ranges():
    labels = ["$$", "_other"]
    for x in ([0.3, 0.1 + 0.2], [1.7e18] * 2, [0, 0]):
        ax = plots.clusters(pd.DataFrame({"cost_$_a_$": x}), labels, legend=True)
        assert ax.figure._repr_png_() and len(ax.get_legend().texts) == 2
    assert plots.indices(dl.compare(labels, labels)).figure._repr_png_()


def test_nearest_neighbours_differ_in_colour():
    centres = samples.disc(70)
    distances = np.linalg.norm(centres[:, None] - centres, axis=2) + 9 * np.eye(70)
    colours = cluster_colours(centres)
    assert np.all(colours != colours[distances.argmin(axis=1)])


def test_path_is_drawn_against_what_varies():
    for models, label in [([dl.Model(1, alpha=a) for a in (1, 9)], "α"), ([dl.Model(1)], "model")]:
        axes = plots.path(dl.map_path([0, 1, 5], models))
        assert [ax.get_xlabel() for ax in axes] == [label] * 3


def test_each_cell_on_the_line_is_filled():
    best = dl.maximize_delta(stats.uniform(), 0.01)
    assert len(plots.cells(best).collections) == best.n_cells


def test_slider_draws_each_value_once_and_reports_a_failure():
    drawn = []

    def draw(value):
        drawn.append(value)
        return plots.clusters([0, 1 // value], [0, 1], title=str(value))

    slider = widgets.Slider(draw, [0, 1, 2], start=1.2)
    first = slider.image.value
    slider.control.value = 2
    assert slider.image.value != first
    slider.control.value = 1
    assert slider.image.value == first and drawn == [1, 2]
    with pytest.raises(ZeroDivisionError):
        slider.control.value = 0
    assert "not redrawn" in slider._message.value
