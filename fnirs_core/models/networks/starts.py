"""The first trials of the networks' searches, all inside the paper's space.

Much of that space learns nothing in a few dozen epochs (SGD, or a rate of 0.0001), so a search of
three random trials would often end at chance. A longer search goes on from these with TPE.
"""

from collections.abc import Callable, Sequence
from functools import partial

from fnirs_core.models.base import Params
from fnirs_core.study import Budget


def _starts(budget: Budget, **extra: int) -> list[Params]:
    usual = {"learning_rate": 0.001, "batch_size": 32, "l2": 0.1, "optimizer": "adam", **extra}
    shortest, longest = min(budget.epochs), max(budget.epochs)
    return [
        {**usual, "epochs": longest},
        {**usual, "epochs": shortest},
        {**usual, "epochs": shortest, "optimizer": "rmsprop"},
    ]


STARTS: dict[str, Callable[[Budget], Sequence[Params]]] = {
    "cnn": partial(_starts, kernel=3),
    "lstm": _starts,
    "cnn_lstm": partial(_starts, kernel=3),
}
