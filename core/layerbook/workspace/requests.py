"""What a worker can be asked to do, and how it does that."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

from layerbook import api
from layerbook.comparison import entrants
from layerbook.comparison.contest import ContestProgress, contest
from layerbook.design.experiment import Experiment
from layerbook.jobs.all_rows import inheriting
from layerbook.jobs.result import Finished, Result
from layerbook.report.verdict import score_in_words
from layerbook.training.progress import Checkpoint
from layerbook.workspace.project import Project

Report = Callable[[Any], bool]
"""Sends a message to the scheduler, and says whether to stop."""


@dataclass(frozen=True)
class Entered:
    """A comparison's finished model, which is kept as a run at once."""

    title: str
    key: str
    finished: Finished


@dataclass(frozen=True)
class Request:
    project: Project
    experiment: Experiment
    task: Literal["compile", "train", "compare", "search"] = "train"
    checkpoint: Checkpoint | None = None
    budget: float = 0
    folds: int | None = None
    cluster: str | None = None
    refits: int | None = None
    threshold: tuple[str, float] | None = None

    def carried_out(self, report: Report) -> Any:
        from layerbook.jobs.choice import job_for  # only the worker pays for importing JAX

        dataset = self.project.dataset(self.experiment.data)
        match self.task:
            case "compile":
                return job_for(self.experiment, dataset).compile_scoring()
            case "train":
                job = job_for(self.experiment, dataset, replay=True)
                return self._inheriting(job.run(report, self.checkpoint)).finished()
            case "compare":
                return self._compared(report)
        return api.search(
            self.experiment,
            dataset,
            budget=self.budget,
            journal=self.project.errand("search").journal,
            cluster=self.cluster,
            report=report,
        )

    def _inheriting(self, result: Result) -> Result:
        if self.threshold and self.threshold[0] in result.model.encoding.classes:
            model = result.model.with_threshold(*self.threshold)
            result = replace(result, evaluation=replace(result.evaluation, model=model))
        if self.refits is None:
            return result
        earlier = self.project.evaluation(self.project.run(self.refits))
        return inheriting(result, earlier.model, score_in_words(earlier))

    def _compared(self, report: Report) -> ContestProgress:
        """What the project holds already is not trained again."""
        datasets = entrants.with_folds(self.project.dataset(self.experiment.data), self.folds)
        records = [x.record for x in self.project.listing()]
        held = {x.entrant for x in records if x.summary}
        whole = [x.asked for x in records if x.summary and x.summary.refitted]  # so not stopped
        held |= {entrants.work_key(asked) for asked in whole if asked}
        offered = entrants.entrants(self.experiment, datasets, self.budget)
        keys = {x.name: entrants.work_key(x.experiment, len(datasets)) for x in offered}
        wanted = [entrant for entrant in offered if keys[entrant.name] not in held]

        def keep(entrant: entrants.Entrant, finished: Finished) -> None:
            report(Entered(entrant.name, keys[entrant.name], finished))

        return contest(wanted, datasets, self.budget, self.cluster, report, keep).progress
