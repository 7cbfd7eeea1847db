"""The learners of the paper's CNN, LSTM and CNN-LSTM (section 2.5.2)."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from fnirs_core.models.base import Params
from fnirs_core.models.networks.learner import NetworkLearner
from fnirs_core.models.networks.shapes import Kind, step_operations

if TYPE_CHECKING:
    from fnirs_core.models.networks.network import Network

START_S = 0.03
WINDOW_S = 6e-5  # besides the matrix products
OPERATIONS_PER_S = 80e9  # between a desktop core with AVX2 and one with AVX-512


@dataclass(frozen=True)
class PaperLearner(NetworkLearner):
    kind: Kind

    def structure(self, params: Params) -> Params:
        return {"kernel": 0 if self.kind == "lstm" else params["kernel"]}

    def network(self, structure: Params, input_shape: tuple[int, ...], n_classes: int) -> "Network":
        from fnirs_core.models.networks.paper_network import PaperNetwork

        return PaperNetwork(self.kind, input_shape, n_classes, structure["kernel"])

    def seconds(self, shape: tuple[int, ...], params: Params) -> float:
        operations = step_operations(self.kind, shape[1:], self.structure(params)["kernel"])
        return START_S + shape[0] * params["epochs"] * (WINDOW_S + operations / OPERATIONS_PER_S)


CNN = PaperLearner("cnn")
LSTM = PaperLearner("lstm")
CNN_LSTM = PaperLearner("cnn_lstm")
