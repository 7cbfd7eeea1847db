"""Every step of one study, upstream first."""

from collections.abc import Mapping
from pathlib import Path

from fnirs_assets.assets.folds import PCA_STEP, model_steps
from fnirs_assets.assets.results import analysis_steps, result_steps
from fnirs_assets.assets.step import Step
from fnirs_assets.assets.subjects import COHORT_STEP, SUBJECT_STEPS
from fnirs_core.models.base import Model
from fnirs_core.models.registry import final_models, study_models
from fnirs_core.study import Study


def build_graph(study: Study, model_files: Mapping[str, Path]) -> dict[str, Step]:
    return graph_of(study_models(study), final_models(study), model_files)


def graph_of(
    models: list[Model], finals: list[Model], model_files: Mapping[str, Path]
) -> dict[str, Step]:
    by_model = [s for m in models for s in model_steps(m, m in finals, model_files.get(m.name))]
    pca = [PCA_STEP] if any("pca" in step.inputs for step in by_model) else []
    steps = [*SUBJECT_STEPS, COHORT_STEP, *analysis_steps(), *pca, *by_model, *result_steps(models)]
    return {step.name: step for step in steps}
