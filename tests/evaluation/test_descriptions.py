from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from fnirs_core.evaluation.information import information, window_sweep
from fnirs_core.evaluation.signals import signal_summary
from fnirs_core.evaluation.statistics import class_tests
from fnirs_core.evaluation.trials import trial_summary

HEIGHT = 2.0


@pytest.fixture(scope="module")
def planted(small_cohort):
    """Noise, plus a step in CH3 from 10 to 20 s after the onset of "high" trials."""

    def plant(subject):
        (run,) = subject.runs
        hbo = run.hbo.copy()
        for event in run.events:
            start = round(2 * event.onset_s)
            hbo[start + 20 : start + 40, 2] += HEIGHT * (event.label == "high")
        return replace(subject, runs=(replace(run, hbo=hbo),))

    protocol = {"effect": 0, "classes": 2, "design": "trials", "repeats": 8, "channels": 4}
    settings = {"cleaning": {"motion": "none"}}
    return small_cohort(plant, settings, trial_s=20, rest_s=25, motion=0, **protocol)


def test_the_planted_channel_and_seconds_are_found(planted):
    found = information(planted)
    assert [row["channel"] for row in found["channels"] if row["accuracy"] > 0.75] == ["CH3"]
    informative = [row["time_s"] for row in found["seconds"] if row["accuracy"] > 0.75]
    assert informative == [11, 13, 15, 17, 19]
    fewest, *_, most = found["subjects"]
    assert (fewest["subjects"], most["subjects"]) == (1, 7)
    assert most["accuracy"] > 0.9


def test_the_sweep_needs_a_window_that_reaches_the_response_and_fits(planted):
    accuracy = {row["length_s"]: row["accuracy"] for row in window_sweep(planted)["lengths"]}
    assert accuracy[30] > 0.9 > accuracy[10]
    assert accuracy[50] is accuracy[60] is None


def test_the_average_response_has_the_planted_height(planted):
    response = signal_summary(planted)["response"]
    time_s, high = np.array(response["time_s"]), response["signals"]["hbo"]["high"]["mean"]
    assert np.interp([5, 15, 25], time_s, high) == pytest.approx([0, HEIGHT / 4, 0], abs=0.03)


def test_stimulus_values_get_wilcoxons_test_on_subjects_means(planted):
    means = planted.trials.groupby(["label", "subject"])["value"].mean()
    (test,) = class_tests(trial_summary(planted)["value"])
    assert test["difference"] == pytest.approx((means["high"] - means["low"]).mean())
    assert test["p"] == pytest.approx(stats.wilcoxon(means["high"], means["low"]).pvalue)
