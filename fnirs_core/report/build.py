"""Every file of the results folder that is made for reading."""

import base64
import json
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from fnirs_core.evaluation import verdict
from fnirs_core.report import (
    data_tables,
    evidence_figures,
    methods,
    score_figures,
    score_tables,
    signal_figures,
)
from fnirs_core.report.departures import departures
from fnirs_core.report.drawing import render
from fnirs_core.report.inputs import ReportInputs
from fnirs_core.report.table import Table, csv_bytes

TEMPLATES = Path(__file__).parent / "templates"


def build_report(inputs: ReportInputs) -> dict[str, bytes]:
    """Files by their path in the results folder. The same inputs give the same bytes."""
    drawings = (*score_figures.FIGURES, *evidence_figures.FIGURES, *signal_figures.FIGURES)
    figures = {draw.__name__: svg for draw in drawings if (svg := render(draw, inputs))}
    tables = {
        name: table
        for name, make in (score_tables.TABLES | data_tables.TABLES).items()
        if len((table := make(inputs)).frame)
    }
    statistics = json.dumps(inputs.statistics, indent=1, allow_nan=False)
    return {
        "report.html": _page(inputs, figures, tables).encode(),
        "scores.csv": csv_bytes(inputs.scores),
        "statistics.json": f"{statistics}\n".encode(),
        **{f"figures/{name}.svg": svg for name, svg in figures.items()},
        **{f"tables/{name}.csv": csv_bytes(table.frame) for name, table in tables.items()},
    }


def _page(inputs: ReportInputs, figures: dict[str, bytes], tables: dict[str, Table]) -> str:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent=verdict.percent, p=verdict.p_clause, counted=verdict.counted)
    environment.globals.update(
        inputs=inputs,
        study=inputs.study,
        cohort=inputs.cohort,
        statistics=inputs.statistics,
        analyses=inputs.analyses,
        verdict=verdict,
        methods=methods,
        departures=departures(inputs),
        figures={name: base64.b64encode(svg).decode() for name, svg in figures.items()},
        tables=tables,
    )
    return environment.get_template("report.html").render()
