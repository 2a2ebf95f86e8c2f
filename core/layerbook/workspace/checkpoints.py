"""A checkpoint as a file of arrays, which holds no code."""

import json
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from layerbook.design.training import Stretch
from layerbook.errors import LayerbookError
from layerbook.files import read_file, write_atomically
from layerbook.program.primitive import Weights
from layerbook.training.progress import Checkpoint, History, Progress, Snapshot, Tried


def write_checkpoint(path: Path, checkpoint: Checkpoint, *, durable: bool = True) -> None:
    progress, history = checkpoint.progress, checkpoint.progress.history
    facts = {
        "progress": {
            x: getattr(progress, x) for x in ("step", "total_steps", "seconds", "device", "stage")
        },
        "history": {"metric": history.metric, "steps_per_epoch": history.steps_per_epoch},
        "state": len(checkpoint.state),
        "stretches": [stretch.model_dump(mode="json") for stretch in checkpoint.stretches],
        "tried": checkpoint.tried,
    }
    arrays: dict[str, np.ndarray] = {
        "facts": np.frombuffer(json.dumps(facts).encode(), np.uint8),
        "epochs": history.epochs,
        "batches": history.batches,
    }
    for step, weights in checkpoint.snapshots or filter(None, [progress.latest]):
        arrays |= {f"snapshot/{step}/{name}": array for name, array in weights.items()}
    arrays |= {f"state/{index}": array for index, array in enumerate(checkpoint.state)}
    write_atomically(path, save(arrays), durable=durable)


def read_checkpoint(path: Path) -> Checkpoint:
    try:
        arrays = load(read_file(path))
        facts = json.loads(arrays["facts"].tobytes())
        history = History(epochs=arrays["epochs"], batches=arrays["batches"], **facts["history"])
        state = [arrays[f"state/{index}"] for index in range(facts["state"])]
        by_step: dict[int, Weights] = {}
        for key in filter(lambda key: key.startswith("snapshot/"), arrays):
            _, step, name = key.split("/", 2)
            by_step.setdefault(int(step), {})[name] = arrays[key]
        snapshots = tuple(Snapshot(step, by_step[step]) for step in sorted(by_step))
        latest = snapshots[-1] if snapshots else None
        progress = Progress(history=history, latest=latest, **facts["progress"])
        stretches = tuple(map(Stretch.model_validate, facts["stretches"]))
        tried = tuple(map(Tried._make, facts.get("tried", ())))
        return Checkpoint(progress, state, snapshots, stretches, tried)
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise LayerbookError(f"The run's file '{path.name}' is damaged. Train again.") from error
