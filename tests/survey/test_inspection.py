import json

import numpy as np
import pytest
from matplotlib.image import imread

from fnirs_core.errors import FnirsError
from fnirs_core.survey.inspection import describe, format_description, plot_recording
from tests.readers.writers import light, write_hitachi, write_table


def test_channels_rate_events_and_quality(tmp_path):
    data = light(columns=5)
    data[:, 0], data[:, 1] = 0, data[:, 1] * 15
    found = describe(write_table(tmp_path / "a.csv", data, events=[[3, 2, "pain"]]))
    assert json.loads(json.dumps(found)) == found
    assert (found["channels"], found["sampling_rate_hz"], found["samples"]) == (5, 10, 200)
    assert found["events"] == [{"onset_s": 3, "duration_s": 2, "label": "pain"}]
    assert found["quality"][1]["relative_noise"] == pytest.approx(15, rel=0.2)
    for shown in ("CH1 (flat)", "Noisy     CH2", '1 × "pain"', "10 Hz"):
        assert shown in format_description(found)


@pytest.mark.parametrize("part", ["Oxy", "Total"])
def test_the_plot_draws_also_what_a_study_cannot_use(tmp_path, part):
    path = write_hitachi(tmp_path / r"$\a$.csv", part=part, at={20: 1, 70: 1})
    plot_recording(path, tmp_path / "a.png")
    assert np.mean(imread(tmp_path / "a.png") < 1) > 0.05
    assert ("cannot use" in format_description(describe(path))) == (part == "Total")


def test_a_path_that_is_not_one_recording_says_what_to_name(tmp_path):
    with pytest.raises(FnirsError, match="does not exist"):
        describe(tmp_path / "a.csv")
    write_table(tmp_path / "a.csv")
    write_table(tmp_path / "b.csv")
    with pytest.raises(FnirsError, match="holds 2 recordings"):
        describe(tmp_path)
