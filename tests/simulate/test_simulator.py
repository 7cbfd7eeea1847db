from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats

from fnirs_core.errors import FnirsError
from fnirs_core.pipeline import cross_validate, prepare
from fnirs_core.readers.discovery import find_subjects
from fnirs_core.readers.load import load_subject
from fnirs_core.simulate import DEMO, Protocol, simulate_cohort, simulate_subject, write_cohort
from fnirs_core.study import Study

SMALL = Protocol(subjects=2, channels=4, rate_hz=4)


def run_of(protocol=SMALL, number=1, **changes):
    return simulate_subject(replace(protocol, **changes), number).runs[0]


def test_the_default_timetable_is_the_papers():
    subject = simulate_subject(Protocol(), 1)
    (run,) = subject.runs
    assert (len(subject.channels), subject.rate_hz, run.events[0].onset_s) == (24, 10, 60)
    labels = [event.label for event in run.events]
    assert labels == np.repeat(labels[::3], 3).tolist()
    assert set(labels) == {"low_cold", "low_heat", "high_cold", "high_heat"}
    onsets, durations = np.array([(e.onset_s, e.duration_s) for e in run.events]).T
    rests = [30, 30, 60, 30, 30, 120, 30, 30, 60, 30, 30]
    np.testing.assert_allclose(np.diff(onsets) - durations[:-1], rests)
    high = np.char.startswith(labels, "high")
    assert durations[high].min() >= durations[~high].max()


def test_tolerance_is_colder_or_hotter_than_threshold():
    events = [e for s in simulate_cohort(replace(SMALL, subjects=12)) for e in s.runs[0].events]
    means = pd.DataFrame(events).groupby("label")["value"].mean().sort_values()
    assert means.index.tolist() == ["high_cold", "low_cold", "low_heat", "high_heat"]


def test_a_subject_depends_on_the_seed_and_not_on_the_cohorts_size():
    np.testing.assert_array_equal(run_of().hbo, run_of(subjects=50).hbo)
    assert not np.array_equal(run_of().hbo[:99], run_of(seed=1).hbo[:99])
    assert not np.array_equal(run_of().hbo[:99], run_of(number=2).hbo[:99])


def test_the_effect_scales_a_late_rise_of_hbo_and_a_smaller_fall_of_hbr():
    none, one, two = (run_of(effect=effect, trial_s=10) for effect in (0, 1, 2))
    hbo, hbr = one.hbo - none.hbo, one.hbr - none.hbr
    np.testing.assert_allclose(two.hbo - none.hbo, 2 * hbo, atol=1e-6)
    assert not hbo[: 60 * 4].any()
    course = hbo[60 * 4 : 100 * 4].mean(axis=1)
    assert 10 < course.argmax() / 4 < 16
    assert -0.5 < hbr[60 * 4 : 100 * 4].mean(axis=1).min() / course.max() < -0.15


def test_with_no_effect_the_signal_is_the_same_whatever_the_labels():
    shuffled, ordered = (run_of(effect=0, trial_s=20, fixed_order=x) for x in (False, True))
    assert [e.label for e in shuffled.events] != [e.label for e in ordered.events]
    np.testing.assert_array_equal(shuffled.hbo, ordered.hbo)


@pytest.mark.parametrize(("effect", "linked"), [(0, ()), (1, ("duration_s",))])
def test_with_no_effect_neither_time_nor_length_tells_the_class(effect, linked):
    cohort = simulate_cohort(Protocol(subjects=80, effect=effect, channels=1, rate_hz=1))
    # One trial of each subject, so that the rows are independent.
    events = pd.DataFrame([s.runs[0].events[n % 12] for n, s in enumerate(cohort)])
    for column in ("onset_s", "duration_s"):
        p = stats.kruskal(*(part[column] for _, part in events.groupby("label"))).pvalue
        assert (p < 0.01) == (column in linked)


def test_the_spectrum_has_pulse_breathing_and_mayer_waves():
    def power(systemic):
        run = run_of(Protocol(channels=4, effect=0, motion=0), systemic=systemic)
        return signal.welch(run.hbo.mean(axis=1), 10, nperseg=1024)

    (hz, full), (_, without) = power(1), power(0)
    for low, high in [(0.07, 0.12), (0.18, 0.34), (0.9, 1.4)]:
        assert (full / without)[(hz > low) & (hz < high)].max() > 4


def test_only_some_subjects_move():
    spikes = [run_of(number=n).hbo - run_of(number=n, motion=0).hbo for n in range(1, 61)]
    moved = [one for one in spikes if one.any()]
    assert stats.binomtest(len(moved), 60, SMALL.motion).pvalue > 0.01
    assert all((np.abs(one) > 0.01).mean() < 0.05 for one in moved)
    assert np.median([np.abs(one).max() for one in moved]) > 0.2


@pytest.mark.parametrize("changes", [{}, {"design": "runs", "hbr": False, "classes": 2}])
def test_the_files_read_back_as_the_subjects(changes, tmp_path):
    protocol = replace(SMALL, **changes)
    write_cohort(protocol, tmp_path)
    study = Study(recordings={"path": tmp_path})
    found = find_subjects(study.recordings).values()
    for files, made in zip(found, simulate_cohort(protocol), strict=True):
        read = load_subject(files, study.haemoglobin)
        assert (read.name, read.rate_hz, read.has_hbr) == (made.name, 4, protocol.hbr)
        assert read.simulated
        for first, second in zip(read.runs, made.runs, strict=True):
            np.testing.assert_allclose(first.hbo, second.hbo, atol=1e-6)
            pd.testing.assert_frame_equal(pd.DataFrame(first.events), pd.DataFrame(second.events))


def test_no_file_is_replaced_and_none_is_written_beside_it(tmp_path):
    (tmp_path / "sub-02_events.tsv").write_text("mine")
    with pytest.raises(FnirsError, match="already exists"):
        write_cohort(SMALL, tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize(
    "bad", [{"subjects": 0}, {"effect": -1}, {"effect": np.nan}, {"seed": 1.5}, {"classes": 3}]
)
def test_a_bad_option_is_named(bad):
    with pytest.raises(FnirsError, match=f"^{next(iter(bad))} must be"):
        Protocol(**bad)


def test_the_papers_classical_models_learn_the_demo_cohort():
    data = prepare(Study(recordings={"path": "."}, preset="quick"), simulate_cohort(DEMO))
    for name in ("lda", "lr", "lsvm", "gsvm", "knn", "rf"):
        table = cross_validate(data, name).predictions
        assert (table["label"] == table["predicted"]).mean() > 0.7, name
