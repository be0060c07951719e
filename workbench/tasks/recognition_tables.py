"""Recognition experiments as JSON, as tables and in words."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from shapewright.engine.ranking import rank
from shapewright.engine.recognition.experiment import Experiment, Outcome
from shapewright.engine.recognition.measures import NO_ANSWER
from shapewright.engine.recognition.pipeline import recommended
from shapewright.engine.records import Scheme
from shapewright.workbench.tasks.recognition_sources import Gathered
from shapewright.workbench.tasks.result_tables import ResultTable, ranking_in_words
from shapewright.workbench.tasks.wording import counted

Summary = Mapping[str, Any]
"""What `summarize` gives, and a run stores."""

PROBLEM_TITLES = {
    "failed": "Without a face, and a miss if tested",
    "untested": "Not tested",
    "unlabelled": "Left out",
    "notes": "Notes on landmarks",
}
LEAK_WARNING = (
    "A leaking protocol learns from and tests on photos of one session, so its accuracy is higher "
    "than new sessions will give."
)


def summarize(experiment: Experiment, gathered: Gathered) -> dict[str, Any]:
    """The result as JSON."""
    problems = {
        "failed": experiment.failed,
        "untested": experiment.untested,
        "unlabelled": gathered.unlabelled,
        "notes": gathered.notes,
    }
    return {
        "rows": [_row(outcome, gathered.scheme) for outcome in experiment.outcomes],
        "protocol": experiment.protocol,
        "leaks": experiment.leaks,
        "people": len(experiment.people),
        "photos": len(experiment.names),
        "tested": len(experiment.tested),
        "fitted": gathered.n_fitted,
        **{kind: [asdict(problem) for problem in each] for kind, each in problems.items()},
    }


def describe(summary: Summary) -> str:
    fitted = f" A model placed the landmarks of {summary['fitted']:,}." if summary["fitted"] else ""
    return (
        f"{summary['tested']:,} of {counted(summary['photos'], 'photo')} of {summary['people']:,} "
        f"people tested, with {summary['protocol']}.{fitted}"
    )


def verdict(experiment: Experiment) -> str:
    """Which pipeline won, and whether by more than chance. Empty if there is only one."""
    if len(outcomes := experiment.outcomes) < 2:
        return ""
    names = [outcome.pipeline.title for outcome in outcomes]
    wrong = np.array([~outcome.measures.right for outcome in outcomes], float)
    ranking = rank(wrong, outcomes[0].measures.truth)
    accuracy = outcomes[ranking.best].measures.accuracy
    return ranking_in_words(ranking, names, f"the highest accuracy, {accuracy:.1%}")


def result_table(summaries: Mapping[str, Summary]) -> ResultTable:
    """A row for each pipeline of these named runs. A single run is named only in the caption."""
    header = [
        "Pipeline",
        "Accuracy",
        "95% interval",
        "Errors",
        "In the first 5",
        "Equal error rate",
    ]
    rows = [
        [
            name,
            summary["protocol"] + (", leaking" if summary["leaks"] else ""),
            row["title"] + (" (recommended)" if row["default"] else ""),
            f"{row['accuracy']:.1%}",
            "{:.1%} to {:.1%}".format(*row["interval"]),
            f"{row['errors']:,} of {summary['tested']:,}",
            f"{row['rank_5']:.1%}",
            f"{row['equal_error_rate']:.2%}",
        ]
        for name, summary in summaries.items()
        for row in summary["rows"]
    ]
    notes = [f"{name}: {describe(summary)}" for name, summary in summaries.items()]
    notes += [LEAK_WARNING] if any(summary["leaks"] for summary in summaries.values()) else []
    if len(summaries) == 1:
        return ResultTable(header, [row[2:] for row in rows], caption=" ".join(notes))
    return ResultTable(["Run", "Protocol", *header], rows, labels=3, caption=" ".join(notes))


def number_table(summaries: Mapping[str, Summary]) -> ResultTable:
    """Every setting and figure in a cell of its own, for a spreadsheet."""
    records = [
        {"run": name}
        | {key: summary[key] for key in ("protocol", "leaks", "tested")}
        | {key: value for key, value in row.items() if key != "interval"}
        | dict(zip(("accuracy_low", "accuracy_high"), row["interval"], strict=True))
        for name, summary in summaries.items()
        for row in summary["rows"]
    ]
    return ResultTable(list(records[0]), [list(record.values()) for record in records])


def _row(outcome: Outcome, scheme: Scheme) -> dict[str, Any]:
    measures = outcome.measures
    return asdict(outcome.pipeline) | {
        "title": outcome.pipeline.title,
        "default": outcome.pipeline == recommended(scheme),
        "accuracy": measures.accuracy,
        "interval": list(measures.interval),
        "errors": int((~measures.right).sum()),
        "failed_fits": int((measures.answer == NO_ANSWER).sum()),
        "rank_5": float(measures.rank_curve()[:5][-1]),
        "equal_error_rate": measures.equal_error_rate,
    }
