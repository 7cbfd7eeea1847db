"""The networks' yardstick: what a researcher writes from the paper with Keras and Optuna.

Every trial and inner fold builds a new model and trains it with `fit`. The layers, search space,
first trials, inner folds and budget are the product's. Call it in a process that has trained none
of the product's networks, because they switch on JAX's compilation cache.
"""

import os
from dataclasses import dataclass

import numpy as np
import optuna
from sklearn.metrics import recall_score

from fnirs_core.evaluation.splits import inner_splits
from fnirs_core.models.base import class_weights
from fnirs_core.models.registry import get_model
from fnirs_core.study import Budget
from fnirs_core.tuning import new_search, suggest

os.environ.setdefault("KERAS_BACKEND", "jax")


@dataclass(frozen=True)
class FoldResult:
    params: dict
    probabilities: np.ndarray  # (the held-out subject's windows, classes)


def compiled(name, params, input_shape, n_classes):
    """A new stock Keras model, ready for `fit`."""
    import keras

    from fnirs_core.models.networks.architectures import BUILDERS

    keras.backend.clear_session(free_memory=False)
    model = BUILDERS[name](params, input_shape, n_classes)
    optimizer = keras.optimizers.get(params["optimizer"])
    optimizer.learning_rate = params["learning_rate"]
    model.compile(optimizer, "sparse_categorical_crossentropy")
    return model


def run_fold(name, x, y, groups, held_out, budget: Budget, seed=0) -> FoldResult:
    """Search, refit and predict for one held-out subject.

    `name` is "cnn", "lstm" or "cnn_lstm". `x` is (windows, samples, channels), `y` counts classes
    from 0, and `groups` gives each window's subject, of which `held_out` is one.
    """
    import keras

    keras.utils.set_random_seed(seed)
    groups, held_out = np.asarray(groups).astype(str), str(held_out)
    training = sorted(set(groups.tolist()) - {held_out})
    model = get_model(name)

    def fit_and_predict(params, train_subjects, test_subjects):
        train, test = np.isin(groups, train_subjects), np.isin(groups, test_subjects)
        network = compiled(name, params, x.shape[1:], int(y.max()) + 1)
        network.fit(
            x[train],
            y[train],
            sample_weight=class_weights(y[train]),
            batch_size=params["batch_size"],
            epochs=params["epochs"],
            verbose=0,
        )
        return network.predict(x[test], verbose=0), y[test]

    def objective(trial):
        params, scores = suggest(trial, model.space(budget)), []
        splits = inner_splits(training, budget.inner_folds, seed)
        for sides in splits:
            probabilities, truth = fit_and_predict(params, sides.train, sides.test)
            predicted = probabilities.argmax(axis=1)
            scores.append(recall_score(truth, predicted, labels=np.unique(truth), average="macro"))
            trial.report(np.mean(scores), len(scores))
            if len(scores) < len(splits) and trial.should_prune():
                raise optuna.TrialPruned
        return np.mean(scores)

    search = new_search(model, budget, seed)
    search.optimize(objective, n_trials=budget.trials)
    probabilities, _ = fit_and_predict(search.best_params, training, [held_out])
    return FoldResult(search.best_params, probabilities)
