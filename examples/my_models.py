from sklearn.ensemble import GradientBoostingClassifier

from fnirs_core.models.base import Model
from fnirs_core.models.estimator import SklearnLearner
from fnirs_core.models.networks.learner import KerasLearner
from fnirs_core.models.registry import register


def boosting(params):
    return GradientBoostingClassifier(n_estimators=30, max_depth=params["depth"])


def dense(params, input_shape, n_classes):
    from keras import Input, Sequential, layers

    hidden = [layers.Flatten(), layers.Dense(16, "relu")]
    return Sequential([Input(input_shape), *hidden, layers.Dense(n_classes, "softmax")])


def depths(budget):
    return {"depth": (1, 2, 3)}


def training(budget):
    return {"learning_rate": (0.001, 0.01), "epochs": budget.epochs}


register(Model("boosting", "Gradient boosting", "pca", SklearnLearner(boosting), depths))
register(Model("dense", "Dense network", "scaled", KerasLearner(dense), training, network=True))
