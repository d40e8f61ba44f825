"""Loading a model strictly, once, and running its networks."""

import ctypes
import hashlib
import math
import os
import threading
from pathlib import Path
from weakref import WeakSet

import numpy as np

from underprint.arrays import Floats
from underprint.errors import InputError
from underprint.forks import delaying_forks
from underprint.models.card import FILE, Card
from underprint.threads import core_count

SHIPPED = Path(__file__).parent

_KEPT_SAMPLES = 1 << 19  # a pass over a larger input gives its working memory back

_lock = threading.Lock()
_loaded: dict[Path, "Model"] = {}
_models: WeakSet["Model"] = WeakSet()


class Network:
    """One ONNX graph, ready to run from any number of threads."""

    def __init__(self, graph: bytes, *, for_tiles: bool) -> None:
        # Unless told before it loads, it keeps an identifier and reports its use to Microsoft.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4  # a failure is raised, and need not be logged too
        # Spinning burns a core between calls.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.enable_mem_pattern = False  # it would be held beside the first pass's memory
        options.intra_op_num_threads = 1 if for_tiles else core_count()
        self._session = onnxruntime.InferenceSession(
            graph, options, ["CPUExecutionProvider"], enable_fallback=0
        )
        # The arena saves each pass the cost of fresh pages, but keeps its peak unless told.
        self._kept_samples = math.inf if for_tiles else _KEPT_SAMPLES
        self._releasing = onnxruntime.RunOptions()
        self._releasing.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")

    def __call__(self, **inputs: np.ndarray) -> Floats:
        """The output for its named inputs, which are cast to float32."""
        feed = {name: np.ascontiguousarray(value, np.float32) for name, value in inputs.items()}
        is_large = max(value.size for value in feed.values()) > self._kept_samples
        output = self._session.run(None, feed, self._releasing if is_large else None)[0]
        return output.copy()  # the original would pin its part of the arena


class Model:
    """The networks in one folder, checked against their card. Safe to share between threads."""

    def __init__(self, folder: Path, card: Card) -> None:
        self.card = card
        self._folder = folder
        self._graphs = {Path(file).stem: self._read(file) for file in card.files}
        self._networks: dict[tuple[str, bool], Network] = {}
        _models.add(self)

    def run(self, network: str, **inputs: np.ndarray) -> Floats:
        """One pass of a network, on every core."""
        return self._run(network, False, inputs)

    def run_on_one_core(self, network: str, **inputs: np.ndarray) -> Floats:
        """The same for a small input, whose working memory is kept."""
        return self._run(network, True, inputs)

    @delaying_forks()
    def _run(self, network: str, on_one_core: bool, inputs: dict[str, np.ndarray]) -> Floats:
        with _lock:
            if (key := (network, on_one_core)) not in self._networks:
                self._networks[key] = Network(self._graph(network), for_tiles=on_one_core)
        return self._networks[key](**inputs)

    def for_tiles(self, network: str) -> Network:
        """For many passes, each on one core. Its working memory is freed when it is dropped."""
        return Network(self._graph(network), for_tiles=True)

    def abandon_networks(self) -> None:
        """After a fork. Their threads are gone, so to run or even to free one hangs or crashes."""
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._networks))  # never freed, even at exit
        self._networks = {}

    def _graph(self, network: str) -> bytes:
        if network not in self._graphs:
            raise InputError(
                f"the model in {self._folder} has no {network} network; train it again",
                about="weights",
            )
        return self._graphs[network]

    def _read(self, file: str) -> bytes:
        path = self._folder / Path(file).name
        try:
            graph = path.read_bytes()
        except OSError as error:
            raise InputError(
                f"cannot read {path}: {error.strerror}; copy it again", about="weights"
            ) from error
        if hashlib.sha256(graph).hexdigest() != self.card.files[file]:
            raise InputError(
                f"{path} does not match the hash on its card; copy it again", about="weights"
            )
        return graph


def load_model(name: str, weights: Path | None = None) -> Model:
    """The shipped model `name`, or the one that `underprint train` left in `weights`."""
    folder = SHIPPED / name if weights is None else Path(weights)
    card = Card.read(folder)
    if card.name != name:
        raise InputError(
            f"{folder} holds a model for {card.name!r}; give one trained for {name!r}",
            about="weights",
        )
    key = folder.resolve()
    with delaying_forks(), _lock:
        # The card changes with the files, so a folder that was trained again is loaded again.
        if key not in _loaded or _loaded[key].card != card:
            _loaded[key] = Model(folder, card)
        return _loaded[key]


def shipped_cards() -> dict[Path, Card]:
    """By folder."""
    return {path.parent: Card.read(path.parent) for path in sorted(SHIPPED.glob(f"*/{FILE}"))}


def _after_fork() -> None:
    for model in _models:
        model.abandon_networks()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
