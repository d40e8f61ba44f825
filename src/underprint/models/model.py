"""Loading a model strictly, once, and running its networks."""

import hashlib
import os
import threading
from pathlib import Path
from typing import Any

import numpy as np

from underprint.errors import InputError
from underprint.models.card import Card

SHIPPED = Path(__file__).parent

_lock = threading.Lock()
_loaded: dict[Path, "Model"] = {}


class Model:
    """The networks in one folder, checked against their card. Safe to share between threads."""

    def __init__(self, folder: Path, card: Card) -> None:
        self.card = card
        self._folder = folder
        self._graphs = {Path(file).stem: self._read(file) for file in card.files}
        self._sessions: dict[str, Any] = {}

    def run(self, network: str, **inputs: np.ndarray) -> np.ndarray:
        """The output of one network for its named inputs, which are cast to float32."""
        return self.run_all(network, **inputs)[0]

    def run_all(self, network: str, **inputs: np.ndarray) -> list[np.ndarray]:
        """The same for a network with several outputs."""
        feed = {name: np.ascontiguousarray(value, np.float32) for name, value in inputs.items()}
        with _lock:
            if network not in self._sessions:
                self._sessions[network] = self._open(network)
        return self._sessions[network].run(None, feed)

    def _read(self, file: str) -> bytes:
        path = self._folder / Path(file).name
        try:
            graph = path.read_bytes()
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}; copy it again") from error
        if hashlib.sha256(graph).hexdigest() != self.card.files[file]:
            raise InputError(f"{path} does not match the hash on its card; copy it again")
        return graph

    def _open(self, network: str) -> Any:
        # Unless told before it loads, it keeps an identifier and reports its use to Microsoft.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        if network not in self._graphs:
            raise InputError(
                f"the model in {self._folder} has no {network} network; train it again"
            )
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        # Spinning burns a core between calls, and the arena never gives its peak back.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.enable_cpu_mem_arena = False
        options.intra_op_num_threads = _thread_count()
        return onnxruntime.InferenceSession(
            self._graphs[network], options, providers=["CPUExecutionProvider"]
        )


def load_model(name: str, weights: Path | None = None) -> Model:
    """The shipped model `name`, or the one that `underprint train` left in `weights`."""
    folder = SHIPPED / name if weights is None else Path(weights)
    card = Card.read(folder)
    if card.name != name:
        raise InputError(f"{folder} holds a model for {card.name!r}; give one trained for {name!r}")
    key = folder.resolve()
    with _lock:
        # The card changes with the files, so a folder that was trained again is loaded again.
        if key not in _loaded or _loaded[key].card != card:
            _loaded[key] = Model(folder, card)
        return _loaded[key]


def _thread_count() -> int:
    """ONNX Runtime's own default counts the host's cores, not those this process may use."""
    setting = os.environ.get("OMP_NUM_THREADS", "")
    if setting.isdecimal():
        return int(setting)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 0
