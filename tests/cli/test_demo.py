import re

import numpy as np
import pytest

from skcldp import texture_features
from skcldp._cli import demo, main
from skcldp.estimators import HistogramClassifier


def test_demo_prints_what_it_measures(capsys):
    assert main(["demo"]) == 0
    row = r"^(\S+) .*?" + r" +([\d.]+)%" * 4 + r" +([\d.]+) +([\d.]+)x$"
    rows = re.findall(row, capsys.readouterr().out, re.M)
    libraries, *columns = zip(*rows, strict=True)
    clean, noisy, _, _, milliseconds, speed = np.array(columns, float)
    assert libraries == ("scikit-image", "skcldp", "skcldp")
    assert clean.min() > 95
    assert noisy[-1] > 90 > noisy[0]
    assert speed == pytest.approx(milliseconds[0] / milliseconds, rel=0.1, abs=0.1)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_difference_needs_no_lucky_seed(seed):
    trials = demo.draw_trials(seed)
    ours = demo.accuracies(texture_features, [HistogramClassifier()], trials)
    plain = demo.accuracies(demo.skcldp_histogram, demo.lbp_classifiers(), trials)
    assert ours.min() > 0.9
    assert ours.mean() > plain.mean() + 0.15


def test_each_column_gets_its_best_classifier():
    trials, models = demo.draw_trials(0)[:2], demo.lbp_classifiers()
    alone = np.array([demo.accuracies(demo.skcldp_histogram, [each], trials) for each in models])
    together = demo.accuracies(demo.skcldp_histogram, models, trials)
    assert together == pytest.approx(alone.max(axis=0))
    assert (together > alone).any(axis=1).all()


def test_accuracy_follows_the_labels():
    train, test = demo.split_textures(np.random.default_rng(0))
    trial = demo.Trial(train, {"right": train, "wrong": test._replace(labels=test.labels[::-1])})
    found = demo.accuracies(demo.skcldp_histogram, [HistogramClassifier()], [trial])
    assert found == pytest.approx([1, 1 / 3], 0.1)


def test_both_libraries_count_the_same_codes():
    for patch in demo.split_textures(np.random.default_rng(0))[1].images[::10]:
        theirs, ours = demo.skimage_histogram(patch), demo.skcldp_histogram(patch)
        assert theirs.sum() == ours.sum()
        assert np.abs(theirs - ours).sum() < 0.02 * ours.sum()  # They differ at ties.


@pytest.mark.parametrize("angle", [0, 45, 90, 200])
def test_patches_are_turned_and_stay_inside_the_texture(angle):
    rng = np.random.default_rng(0)
    ramp = np.tile(np.arange(100, 200, dtype=np.uint8), (100, 1))
    for _ in range(20):
        patch = demo.cut_patch(ramp, angle, rng).astype(float)
        slopes = [np.diff(patch, axis=axis).mean() for axis in (1, 0)]
        assert patch.min() >= 100
        expected = np.cos(np.radians(angle)), -np.sin(np.radians(angle))
        assert slopes == pytest.approx(expected, abs=0.03)
