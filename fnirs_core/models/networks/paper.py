"""The learners of the paper's CNN, LSTM and CNN-LSTM (section 2.5.2)."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from fnirs_core.models.base import Params
from fnirs_core.models.networks.learner import NetworkLearner
from fnirs_core.models.networks.shapes import Kind

if TYPE_CHECKING:
    from fnirs_core.models.networks.network import Network


@dataclass(frozen=True)
class PaperLearner(NetworkLearner):
    kind: Kind

    def structure(self, params: Params) -> Params:
        return {"kernel": 0 if self.kind == "lstm" else params["kernel"]}

    def network(self, structure: Params, input_shape: tuple[int, ...], n_classes: int) -> "Network":
        from fnirs_core.models.networks.paper_network import PaperNetwork

        return PaperNetwork(self.kind, input_shape, n_classes, structure["kernel"])

    def seconds(self, shape: tuple[int, ...], params: Params) -> float:
        per_value = 1e-7 if self.kind == "lstm" else 2e-7 * params["kernel"] ** 2
        return 0.05 + per_value * shape[0] * shape[1] * shape[2] * params["epochs"]


CNN = PaperLearner("cnn")
LSTM = PaperLearner("lstm")
CNN_LSTM = PaperLearner("cnn_lstm")
