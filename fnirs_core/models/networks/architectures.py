"""The paper's three networks (section 2.5.2), in stock Keras layers and for any Keras backend.

Each builder takes the trial's parameters (`l2`, and `kernel` for the convolutions), the
(samples, channels) of a window scaled to 0-1, and the number of classes.
"""

import keras
from keras import layers

from fnirs_core.models.base import Params
from fnirs_core.models.networks import shapes


def cnn(params: Params, input_shape: tuple[int, ...], n_classes: int) -> keras.Model:
    body = [layers.Reshape((*input_shape, 1)), *_convolutions(params["kernel"])]
    return _classifier("cnn", input_shape, body, shapes.CNN_DENSE_UNITS, params["l2"], n_classes)


def lstm(params: Params, input_shape: tuple[int, ...], n_classes: int) -> keras.Model:
    body = _recurrence()
    return _classifier("lstm", input_shape, body, shapes.LSTM_DENSE_UNITS, params["l2"], n_classes)


def cnn_lstm(params: Params, input_shape: tuple[int, ...], n_classes: int) -> keras.Model:
    samples, channels = input_shape
    count, length = shapes.subsequences(samples)
    missing = count * length - samples
    body = [
        *([layers.ZeroPadding1D((missing, 0))] if missing else []),
        layers.Reshape((count, length, channels, 1)),
        *map(layers.TimeDistributed, _convolutions(params["kernel"])),
        *_recurrence(),
    ]
    units = shapes.LSTM_DENSE_UNITS
    return _classifier("cnn_lstm", input_shape, body, units, params["l2"], n_classes)


BUILDERS = {"cnn": cnn, "lstm": lstm, "cnn_lstm": cnn_lstm}


def _convolutions(kernel: int) -> list[keras.Layer]:
    return [
        *(layers.Conv2D(n, kernel, padding="same", activation="relu") for n in shapes.FILTERS),
        layers.MaxPooling2D(2, strides=1, padding="same"),
        layers.Dropout(shapes.DROPOUT),
        layers.Flatten(),
    ]


def _recurrence() -> list[keras.Layer]:
    return [layers.LSTM(shapes.LSTM_UNITS), layers.Dropout(shapes.DROPOUT)]


def _classifier(
    name: str,
    input_shape: tuple[int, ...],
    body: list[keras.Layer],
    units: int,
    l2: float,
    n_classes: int,
) -> keras.Model:
    return keras.Sequential(
        [
            keras.Input(input_shape),
            layers.Rescaling(shapes.INPUT_GAIN, -shapes.INPUT_GAIN * shapes.INPUT_CENTRE),
            *body,
            layers.Dense(units, activation="relu", kernel_regularizer=keras.regularizers.L2(l2)),
            layers.Dense(n_classes, activation="softmax"),
        ],
        name=name,
    )
