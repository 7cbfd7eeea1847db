import csv
import html
import io
import json
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import pandas as pd
import pytest

from fnirs_core.evaluation.statistics import compute_statistics
from fnirs_core.report.build import build_report
from fnirs_core.report.departures import departures
from fnirs_core.report.methods import paragraph
from fnirs_core.report.table import csv_bytes
from fnirs_core.simulate import Protocol, simulate_cohort
from fnirs_core.study import Study


def text_of(files):
    return " ".join(html.unescape(files["report.html"].decode()).split())


def test_the_result_files_have_the_public_names(files):
    scores = pd.read_csv(io.BytesIO(files["scores.csv"]))
    assert ",".join(scores) == "model,subject,accuracy,balanced_accuracy,precision,recall,f1"
    assert len(scores) == 3 * 5
    statistics = json.loads(files["statistics.json"], parse_constant=pytest.fail)
    assert statistics["anova"].keys() >= {"f", "p"}
    assert len(statistics["tukey"]) == 3
    for name, accuracy in scores.groupby("model")["accuracy"].mean().items():
        assert statistics["models"][name]["accuracy"] == pytest.approx(accuracy)
        assert 0 < statistics["models"][name]["p_vs_chance"] <= 1
    assert [c["name"] for c in statistics["controls"]] == ["prestimulus", "clock", "shuffle"]
    assert all(c.keys() >= {"accuracy", "p", "flagged"} for c in statistics["controls"])
    assert list(statistics["excluded"]) == ["<img src=x>"]
    assert list(statistics["failed"]) == ["cnn"]
    assert statistics["chance"] == pytest.approx((4 / 4 + 1 / 3) / 5)


def test_the_same_inputs_give_the_same_bytes_and_no_path(awkward, files):
    assert build_report(awkward) == files
    assert not any(b"someone" in content for content in files.values())


def test_every_figure_and_table_is_named_on_the_page(files):
    page = text_of(files)
    assert [name for name in files if "/" in name and name not in page] == []
    for fact in ("gpu (Example 9000)", "0123456789abcdef", "fnirs-pain 1.2.3", "seed = 41"):
        assert fact in page


def test_figures_are_valid_svg_that_say_they_are_simulated(files):
    texts = {
        name: " ".join(ElementTree.fromstring(content).itertext())
        for name, content in files.items()
        if name.endswith(".svg")
    }
    assert len(texts) == 18
    assert all("Simulated data" in text for text in texts.values())
    assert "_$\\frac$ & 痛み" in texts["figures/responses.svg"]


def test_no_cell_is_a_formula(files):
    tables = (content.decode() for name, content in files.items() if name.endswith(".csv"))
    cells = {cell for text in tables for row in csv.reader(io.StringIO(text)) for cell in row}
    assert {"'=1+1", "'@SUM(A1)", "007"} <= cells
    assert not [cell for cell in cells if cell.startswith(("=", "@", "+"))]


def test_negative_numbers_stay_numbers_and_line_breaks_stay_inside_their_cell():
    frame = pd.DataFrame({"text": ["-2+3", " =1", "a\r=1"], "mixed": [-1, "+x", None], "x": -0.5})
    assert list(csv.reader(io.StringIO(csv_bytes(frame).decode(), newline="")))[1:] == [
        ["'-2+3", "-1", "-0.5"],
        ["' =1", "'+x", "-0.5"],
        ["a\r=1", "", "-0.5"],
    ]


def test_methods_and_departures_follow_the_settings(awkward):
    for fact in ("5 subjects", "6 channels, 2 Hz", "20 s", "3 trials on 2 inner", "199 times"):
        assert fact in paragraph(awkward)
    assert {
        "Window length: 20 s (paper: 30 s).",
        "Search trials for classical models: 3 (paper: 100).",
        "Inner folds for classical models: 2 (paper: 10).",
    } <= set(departures(awkward))
    # An inner fold trains on two subjects.
    five_each = awkward.predictions.groupby(["model", "subject"]).head(5)
    assert "as few as 10." in " ".join(departures(replace(awkward, predictions=five_each)))


def test_the_page_opens_in_chromium_without_running_or_fetching_anything(files, tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    if not (chromium := next(found, None)):
        pytest.skip("needs Chromium on the PATH")
    (path := tmp_path / "report.html").write_bytes(files["report.html"])
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium)
        page, requests, messages = browser.new_page(offline=True), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: messages.append(message.text))
        page.goto(path.as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
        assert messages == []
        assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True] * 18
        assert page.locator("script").count() == 0
        shown = page.inner_text("body")
        for name in ("<script>document.title='ran'</script>", "{{ 7 * 7 }}", "<i>diverged</i>"):
            assert name in shown
        for media, width in (("screen", 1280), ("screen", 400), ("print", 673)):
            page.emulate_media(media=media)
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_a_single_model_grouped_folds_a_rest_class_and_no_hbr(analyse):
    protocol = Protocol(6, channels=1, rate_hz=1, classes=2, hbr=False, trial_s=10)
    study = Study(
        recordings={"path": "."},
        labels={"pain": ["low", "high"]},
        windows={"length_s": 10, "rest_class": "rest"},
        cleaning={"motion": "none"},
        evaluation={"folds": 3, "permutations": 99},
    )
    files = build_report(analyse(study, simulate_cohort(protocol), ["lda"]))
    page = text_of(files)
    assert "3-fold cross-validation grouped by subject" in page
    assert "fewer than two models" in page
    assert "Not run: there is one stimulus class" in page
    assert "figures/comparisons.svg" not in files


def test_the_page_says_which_models_read_the_held_out_recording(awkward):
    names = {"lda": "ensemble", "knn": "causal"}
    predictions = awkward.predictions.replace({"model": names})
    scores = awkward.scores.replace({"model": names})
    about = (awkward.study, awkward.cohort, predictions, scores, awkward.analyses, {})
    statistics = compute_statistics(*about)
    renamed = replace(
        awkward, predictions=predictions, scores=scores, statistics=statistics, tuned={}
    )
    page = text_of(build_report(renamed))
    assert "unlabelled recording is used for cleaning and scaling by Ensemble and Shrinkage" in page
    assert "Causal sees only the signal up to the end of each window" in page


def test_the_real_cohort(analyse, real_data):
    recordings = {"path": real_data / "visuomotor", "pattern": "{subject}_{label}_HBA_*.csv"}
    inputs = analyse(Study(recordings=recordings, preset="quick"), None, ["lda", "slda"])
    files = build_report(inputs)
    assert inputs.statistics["null"]["unit"] == "run"
    assert "VM010" in text_of(files)
    assert "simulated" not in text_of(files).lower()
    for detail in (b"Example Person", b"EXAMPLE-ID", b"1980/01/01"):
        assert not any(detail in content for content in files.values())
