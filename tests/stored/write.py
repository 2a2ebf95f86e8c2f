"""Writes the fixtures of a new format version, from simulated data: `python write.py FOLDER`.

Run it with `tests` on PYTHONPATH when a format is released. Never rewrite a released version's.
"""

import sys
import tempfile
from pathlib import Path

import layerbook as lb
from layerbook.files import zipped
from layerbook.workspace.workspace import Workspace
from samples import churners, csv, plant, runs, sales, spenders

SMALL = {"epochs": 5}
IN_TIME = {"time": "time"}
TABLE = churners(60).assign(day=[f"2024-01-{n % 28 + 1:02}" for n in range(60)])
ENSEMBLE = [lb.NumberEmbedding(size=2, waves=2), lb.Dense(units=4), lb.BatchNorm(), lb.Dense()]
MODELS = {
    "ensemble": (TABLE, "churn", {"network": ENSEMBLE, "training": SMALL | {"members": 2}}),
    "boosting": (spenders(60), "spend", {"baseline": "boosting"}),
    "feedback": (
        plant(120),
        "y",
        {"series": IN_TIME | {"task": "feedback"}, "network": [lb.GRU(units=4), lb.Dense()]},
    ),
    "sensor": (plant(120), "y", {"series": IN_TIME, "network": "two-branch"}),
    "forecast": (
        sales(),
        "sold",
        {"series": {"task": "forecast", "time": "month", "horizon": 3}, "network": "arx"},
    ),
    "sequence": (
        runs(8, 12),
        "kind",
        {
            "series": IN_TIME | {"task": "sequence", "recording": "run"},
            "network": [lb.LSTM(units=4), lb.Dense()],
        },
    ),
}


def write(folder: Path) -> None:
    folder.mkdir()
    for name, (frame, target, settings) in MODELS.items():
        result = lb.train(frame, target=target, **{"training": SMALL} | settings)
        model = result.model.with_threshold("yes", 0.4) if name == "ensemble" else result.model
        model.save(folder / f"{name}.layerbook")
        (folder / f"{name} rows.csv").write_bytes(csv(frame))
        answers = model.predict(folder / f"{name} rows.csv", intervals=True)
        (folder / f"{name} answers.csv").write_bytes(csv(answers, float_format="%.7g"))

    with tempfile.TemporaryDirectory() as home:
        project = Workspace(Path(home)).create_from_file("churn.csv", csv(TABLE))
        draft = project.record().draft.but(data={"targets": ["churn"]}, **MODELS["ensemble"][2])
        project.edit(0, draft=draft)
        project.write_note("Data: File", "A note.")
        result = lb.train(draft, project.dataset(draft.data), until=4, replay=True)
        project.start_run(draft, asked=draft, threshold=("yes", 0.4)).finish(result.finished())
        project.run(1).relabel(name="Stopped early", note="To be continued.")
        project.start_run(draft).fail("It failed.")
        files = [x for x in Path(home, "projects").rglob("*") if x.is_file() and x.stat().st_size]
        members = {x.relative_to(home).as_posix(): x.read_bytes() for x in files}
        (folder / "workspace.zip").write_bytes(zipped(members))
    experiment = draft.but(data={"source": {"file": "ensemble rows.csv", "sha256": None}})
    (folder / "experiment.json").write_text(experiment.model_dump_json(indent=1) + "\n")


if __name__ == "__main__":
    write(Path(sys.argv[1]))
