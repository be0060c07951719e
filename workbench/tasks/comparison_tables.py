"""A color comparison as tables, and as JSON."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from shapewright.engine.color import ILLUMINANTS
from shapewright.engine.comparison import Comparison
from shapewright.engine.comparison.plan import PAPER_START, VARIANTS, Light, Plan
from shapewright.engine.comparison.summary import (
    AS_TAKEN,
    MEASURES,
    Estimate,
    Interval,
    Row,
    lightings,
    summarize,
)
from shapewright.engine.ranking import rank
from shapewright.engine.records import Array
from shapewright.workbench.tasks.result_tables import ResultTable, ranking_in_words
from shapewright.workbench.tasks.wording import counted, error_unit

_MOST_SESSIONS = 30


def fitter_labels(plan: Plan) -> list[str]:
    return [
        VARIANTS[variant].label + (f" ({warp})" if len(plan.warps) > 1 else "")
        for variant, warp in plan.fitters
    ]


def light_label(light: Light) -> str:
    if light is None:
        return "As taken"
    return f"{ILLUMINANTS[light[0]].label}, balanced for {ILLUMINANTS[light[1]].label}"


def lighting_label(lighting: str, plan: Plan) -> str:
    casts = len(plan.lights) - 1
    return "As taken" if lighting == AS_TAKEN else f"Wrong white balance ({casts} pairs)"


def protocol(comparison: Comparison) -> str:
    count = counted(len(comparison.positions), "object")
    if comparison.on_test_split:
        return f"Measured on {count} of the test split."
    return f"Measured on {count}, each fitted by a model trained without its person or image."


def paper_table(comparison: Comparison, lighting: str) -> ResultTable:
    """Table 2 for one lighting, with the other measures and the paper's own figures."""
    header = ["Color transfer", "Pt-Pt, px", "Point distance, px", "Error, %", "Against RGB"]
    rows = [row for row in summarize(comparison) if row.lighting == lighting]
    lines = [["Before fitting", *_errors(rows[0].before), None, _pair(PAPER_START)]]
    for label, row in zip(fitter_labels(comparison.plan), rows, strict=True):
        ratio = None if row.ratio is None else _within(row.ratio, row.ratio_interval)
        lines.append([label, *_errors(row.after), ratio, _pair(VARIANTS[row.variant].paper)])
    caption = f"{lighting_label(lighting, comparison.plan)}. {protocol(comparison)} "
    return ResultTable([*header, "Pt-Pt in the paper"], lines, caption=caption + legend(comparison))


def errors_by_fitter(comparison: Comparison, lighting: str) -> dict[str, Array]:
    """`(m, lights)` errors in percent, by each fitter's label."""
    errors = comparison.errors[:, :, list(lightings(comparison)[lighting])]
    return dict(zip(fitter_labels(comparison.plan), errors.swapaxes(0, 1), strict=True))


def estimates_by_fitter(comparison: Comparison, lighting: str) -> dict[str, Estimate]:
    estimates = [row.after["error"] for row in summarize(comparison) if row.lighting == lighting]
    return dict(zip(fitter_labels(comparison.plan), estimates, strict=True))


def verdict(comparison: Comparison, lighting: str) -> str:
    """Which fitter won, and whether by more than chance. Empty if there is only one."""
    errors = errors_by_fitter(comparison, lighting)
    if len(errors) < 2:
        return ""
    names, losses = list(errors), np.mean(list(errors.values()), axis=2)
    ranking = rank(losses, comparison.groups)
    where = "As taken" if lighting == AS_TAKEN else "With the wrong white balance"
    feat = f"the lowest error, {losses[ranking.best].mean():.2f}%"
    return f"{where}, {ranking_in_words(ranking, names, feat)}"


def number_table(comparison: Comparison) -> ResultTable:
    """Every figure of the paper tables in a cell of its own, for a spreadsheet."""
    records = [_numbers(row) for row in summarize(comparison)]
    return ResultTable(list(records[0]), [list(record.values()) for record in records], labels=3)


def light_table(comparison: Comparison) -> ResultTable:
    """The mean error in percent, in each light."""
    means = comparison.errors.mean(axis=0).T
    rows = [
        [light_label(light), *errors.tolist()]
        for light, errors in zip(comparison.plan.lights, means, strict=True)
    ]
    caption = f"Mean error by light, in percent of {error_unit(comparison.scheme)}."
    return ResultTable(["Light", *fitter_labels(comparison.plan)], rows, caption=caption)


def session_table(comparison: Comparison) -> ResultTable | None:
    """The mean error in percent as taken, in each session. None if there are none to compare."""
    names = np.unique(comparison.sessions).tolist()
    if not 1 < len(names) <= _MOST_SESSIONS:
        return None
    rows = []
    for name in names:
        errors = comparison.errors[comparison.sessions == name, :, 0]
        rows.append([name or "None given", len(errors), *errors.mean(axis=0).tolist()])
    caption = f"Mean error by session, as taken, in percent of {error_unit(comparison.scheme)}."
    return ResultTable(
        ["Session", "Objects", *fitter_labels(comparison.plan)], rows, caption=caption
    )


def titled_tables(comparison: Comparison) -> dict[str, ResultTable]:
    plan = comparison.plan
    tables = {
        lighting_label(lighting, plan): paper_table(comparison, lighting)
        for lighting in lightings(comparison)
    }
    if plan.illuminants:
        tables["Error by light, %"] = light_table(comparison)
    if by_session := session_table(comparison):
        tables["Error by session, as taken, %"] = by_session
    return tables


def legend(comparison: Comparison) -> str:
    return (
        "Pt-Pt is the length of the whole shape's difference, as mean ± deviation. Error is the "
        f"mean point distance in percent of {error_unit(comparison.scheme)}. In brackets are 95% "
        "confidence intervals. Against RGB is the error over that of unadapted RGB. The paper is "
        "Ionita and Corcoran's, on 16 other photos: compare only ratios with it."
    )


def as_text(comparison: Comparison) -> str:
    tables = [f"{title}\n{table.text()}" for title, table in titled_tables(comparison).items()]
    notes = [f"{protocol(comparison)}\n{legend(comparison)}"]
    notes += filter(None, (verdict(comparison, each) for each in lightings(comparison)))
    return "\n\n".join([*tables, *notes])


def as_latex(comparison: Comparison) -> str:
    return "\n".join(table.latex() for table in titled_tables(comparison).values())


def as_json(comparison: Comparison) -> dict[str, Any]:
    plan, means = comparison.plan, comparison.after.mean(axis=0)
    return {
        "plan": asdict(plan),
        "count": len(comparison.positions),
        "tested_on": "test split" if comparison.on_test_split else "held-out folds",
        "unit": f"percent of {error_unit(comparison.scheme)}",
        "rows": [_numbers(row) for row in summarize(comparison)],
        "lights": [
            {"variant": variant, "warp": warp}
            | dict(zip(("illuminant", "white_balance"), light or (None, None), strict=True))
            | dict(zip(MEASURES, errors.tolist(), strict=True))
            for (variant, warp), by_light in zip(plan.fitters, means, strict=True)
            for light, errors in zip(plan.lights, by_light, strict=True)
        ],
        "problems": [str(problem) for problem in comparison.problems],
    }


def _numbers(row: Row) -> dict[str, Any]:
    record: dict[str, Any] = {"variant": row.variant, "warp": row.warp, "lighting": row.lighting}
    for ending, estimates in (("", row.after), ("_before", row.before)):
        for measure, each in estimates.items():
            record |= {measure + ending: each.mean, f"{measure}{ending}_std": each.deviation}
            record |= _bounds(measure + ending, each.interval)
    paper, deviation = VARIANTS[row.variant].paper or (None, None)
    record |= {"ratio": row.ratio, **_bounds("ratio", row.ratio_interval)}
    return record | {"paper_pt_pt": paper, "paper_pt_pt_std": deviation}


def _bounds(name: str, interval: Interval) -> dict[str, float | None]:
    low, high = interval or (None, None)
    return {f"{name}_low": low, f"{name}_high": high}


def _errors(estimates: Mapping[str, Estimate]) -> list[str | None]:
    whole, *others = (estimates[measure] for measure in MEASURES)
    return [_pair((whole.mean, whole.deviation)), *(_within(e.mean, e.interval) for e in others)]


def _pair(figures: Sequence[float] | None) -> str | None:
    return None if figures is None else f"{figures[0]:.2f} ± {figures[1]:.2f}"


def _within(value: float, interval: Interval) -> str:
    if interval is None or interval[0] == interval[1]:
        return f"{value:.2f}"
    return f"{value:.2f} ({interval[0]:.2f}–{interval[1]:.2f})"
