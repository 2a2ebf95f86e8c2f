"""How long each explanation takes, on a simulated table with 10,000 test rows by 30 columns."""

from time import perf_counter

import layerbook as lb
from inputs import mixed

if __name__ == "__main__":
    frame = mixed(25_000)
    row, split = frame[:1], {"split": {"test": 0.4}}
    tasks = {
        "Importance": lambda x: lb.importance(x),
        "Partial dependence": lambda x: lb.partial_dependence(
            x, next(iter(x.model.encoding.places()))
        ),
        "One row's answer and reasons": lambda x: (
            x.model.predict(row),
            lb.contributions(x.model, row),
        ),
        "Three reasons for 10,000 rows": lambda x: lb.score(x.model, frame[:10_000], reasons=3),
        "The report": lambda x: lb.to_report(x),
    }
    print(f"| Model | {' | '.join(tasks)} |\n|---{'|---' * len(tasks)}|")
    for settings in ({"network": "auto"}, {"network": "mlp"}, {"baseline": "boosting"}):
        evaluation, cells = lb.train(frame, target="y", data=split, **settings).evaluation, []
        for task in tasks.values():
            started = perf_counter()
            task(evaluation)
            cells.append(f"{perf_counter() - started:.2f} s")
        print(f"| {next(iter(settings.values()))} | {' | '.join(cells)} |", flush=True)
