"""Every model by name. Importing this loads no learning library."""

from fnirs_core.errors import FnirsError
from fnirs_core.models.base import Model, Space
from fnirs_core.models.networks.starts import STARTS
from fnirs_core.settings import suggest
from fnirs_core.study import Budget, Study

MODELS: dict[str, Model] = {}
DEFAULT_FINAL = ("causal", "ensemble")


def register(model: Model) -> None:
    if model.name in MODELS:
        raise FnirsError(f'There is already a model called "{model.name}". Choose another name.')
    MODELS[model.name] = model


def get_model(name: str) -> Model:
    if name not in MODELS:
        raise FnirsError(f'There is no model "{name}". {suggest(name, MODELS)}')
    return MODELS[name]


def study_models(study: Study) -> list[Model]:
    """The models that a study scores, in registry order."""
    named = [*(study.models or MODELS), *(study.final_models or ())]
    chosen = {get_model(name.lower()) for name in named}
    return [model for model in MODELS.values() if model in chosen]


def final_models(study: Study) -> list[Model]:
    """The models that a study also trains on everyone, to label new recordings."""
    names = DEFAULT_FINAL if study.final_models is None else study.final_models
    return [model for model in study_models(study) if model.name in map(str.lower, names)]


def _paper_classical(name: str, title: str, module: str, **space: range | tuple) -> None:
    source = f"fnirs_core.models.{module}:{name.upper()}"
    register(Model(name, title, "pca", source, lambda budget: space, paper=True))


def _paper_network(name: str, title: str, **extra: tuple) -> None:
    def space(budget: Budget) -> Space:
        return {
            "learning_rate": (0.0001, 0.001, 0.01),
            "batch_size": (32, 64, 128),
            "l2": (0.1, 0.2, 0.3),
            "epochs": budget.epochs,
            "optimizer": ("adam", "rmsprop", "sgd"),
            **extra,
        }

    source = f"fnirs_core.models.networks.paper:{name.upper()}"
    starts = STARTS[name]
    register(Model(name, title, "scaled", source, space, network=True, paper=True, starts=starts))


_SVM_C = (0.01, 0.1, 1.0, 10.0, 100.0)
_SHRINKAGE = (0.6, 0.3, 0.85, 0.1)  # of equal scores, the first wins

_paper_classical("lda", "LDA", "classical")
_paper_classical("lr", "LR", "classical", penalty=("l1", "l2", "none"), C=(0.001, *_SVM_C))
_paper_classical("lsvm", "LSVM", "svm", C=_SVM_C)
_paper_classical("gsvm", "GSVM", "svm", C=_SVM_C, gamma=(0.0001, 0.001, 0.01, 0.1))
_paper_classical("knn", "KNN", "neighbours", n_neighbors=range(3, 31))
_paper_classical("rf", "RF", "forest", n_estimators=range(50, 501), max_depth=range(10, 101))
_paper_network("cnn", "CNN", kernel=(3, 5))
_paper_network("lstm", "LSTM")
_paper_network("cnn_lstm", "CNN-LSTM", kernel=(3, 5))

register(
    Model(
        "slda",
        "Shrinkage LDA",
        "response",
        "fnirs_core.models.shrinkage:SLDA",
        lambda budget: {"shrinkage": _SHRINKAGE},
        starts=lambda budget: [{"shrinkage": value} for value in _SHRINKAGE],
    )
)
register(
    Model(
        "trees",
        "Extra trees",
        "contrasts",
        "fnirs_core.models.trees:TREES",
        lambda budget: {"min_samples_leaf": (3, 10)},
        starts=lambda budget: [{"min_samples_leaf": 3}],
    )
)
register(
    Model(
        "compact",
        "Compact network",
        "binned",
        "fnirs_core.models.compact:COMPACT",
        lambda budget: {"learning_rate": (0.003, 0.01), "epochs": budget.epochs},
        network=True,
        starts=lambda budget: [{"learning_rate": 0.003, "epochs": max(budget.epochs)}],
    )
)
register(Model("ensemble", "Ensemble", "ensemble", "fnirs_core.models.ensemble:ENSEMBLE"))
register(Model("causal", "Causal", "causal", "fnirs_core.models.ensemble:CAUSAL"))
