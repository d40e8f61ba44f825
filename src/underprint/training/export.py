"""From a training run to a model: ONNX files and a card."""

import hashlib
import io
import warnings
from dataclasses import asdict
from pathlib import Path
from typing import Any

import onnx
import torch

from underprint.errors import InputError
from underprint.files import write_whole
from underprint.models import Card
from underprint.training.run import Run, read_state
from underprint.training.tasks import Export, Task, build_task

OPSET = 18


def export_run(folder: Path, out: Path | None = None, run: Run | None = None) -> Card:
    """Export the state saved in a run's folder, finished or not, into `out` or beside it.

    `run` stands in for the folder's own record.
    """
    run = run or Run.read(folder)
    task = build_task(run.recipe)
    try:
        task.load_state_dict(read_state(folder))
    except RuntimeError as error:
        raise InputError(f"the weights in {folder} do not fit their recipe; train again") from error
    return export_task(task, run, out or folder)


def export_task(task: Task, run: Run, out: Path) -> Card:
    out.mkdir(parents=True, exist_ok=True)
    exports = task.cpu().eval().exports()
    graphs = {f"{name}.onnx": to_onnx(export) for name, export in exports.items()}
    for file, graph in graphs.items():
        write_whole(out / file, graph, force=True)
    recipe = asdict(run.recipe)
    card = Card(
        name=recipe.pop("model") or run.recipe.task,
        departures=recipe.pop("departures"),
        recipe=recipe,
        data=run.data,
        training=_training(run),
        files={file: hashlib.sha256(graph).hexdigest() for file, graph in graphs.items()},
        traits=task.traits(),
    )
    card.write(out)
    return card


def to_onnx(export: Export) -> bytes:
    """The network's graph, with batch, height and width left free."""
    free = {
        name: {axis: f"{name}_{axis}" for axis in range(value.ndim) if axis != 1}
        for name, value in export.inputs.items()
    }
    buffer: Any = io.BytesIO()
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")
        # The tracer takes a second where dynamo takes many, and it records no source lines.
        torch.onnx.export(
            export.network.eval(),
            tuple(export.inputs.values()),
            buffer,
            input_names=list(export.inputs),
            dynamic_axes=free,
            opset_version=OPSET,
            dynamo=False,
        )
    onnx.checker.check_model(buffer.getvalue())
    return buffer.getvalue()


def _training(run: Run) -> dict[str, Any]:
    stages = [*run.earlier, run.summary()]
    totals = {
        name: round(sum(stage[name] for stage in stages), 2)
        for name in ("steps", "cpu_minutes", "wall_minutes")
    }
    return {
        **totals,
        "hardware": run.hardware,
        **({"stages": stages} if run.earlier else {}),
        **({"batch_halvings": run.halvings} if run.halvings else {}),
    }
