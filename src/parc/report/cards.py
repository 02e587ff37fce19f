"""The first thing on the page: each task's highest score, and whether its lead is more than chance."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from parc.report.credits import in_words
from parc.report.language_names import name_and_code
from parc.report.results import ExperimentResults
from parc.report.table import Number

SIGNIFICANT = 0.05
TIE = 1e-9
MOST_NAMED = 3  # series that tie, or languages


@dataclass(frozen=True)
class Card:
    best: dict[str, Any]  # its means
    measure: str
    unit: str
    languages: str
    leaders: str
    verdict: str
    lead: str  # over the runner-up, with its test; empty if there is none
    models: list[str]
    rival: int | None  # the series that a reader would compare it with first


def cards(results: ExperimentResults) -> Iterator[Card]:
    for task in results.tasks:
        if ranked := results.ranked(task).to_dicts():
            yield _card(results, task, ranked)


def _card(results: ExperimentResults, task: str, ranked: list[dict[str, Any]]) -> Card:
    """The runner-up is of another method, if there is one."""
    measure = results.measure(task)
    best = ranked[0]
    leaders = [one for one in ranked if best["score"] - one["score"] < TIE]
    behind = ranked[len(leaders) :]
    leading_methods = {one["method"] for one in leaders}
    others = [one for one in behind if one["method"] not in leading_methods]
    runner_up = next(iter(others or behind), None)

    lead = ""
    is_significant = False
    if runner_up:
        lead = f"Next is {runner_up['name']}, at {100 * runner_up['score']:.1f}%."
        if test := results.paired_test(task, best["series"], runner_up["series"]):
            # Where the two ran on different samples, the rows that they share may favour the other.
            is_significant = test.p < SIGNIFICANT and test.first > test.second
            lead += f" The lead is {'' if is_significant else 'not '}significant ({_p(test.p)})."
            if abs(test.first - test.second - best["score"] + runner_up["score"]) > TIE:
                lead += f" On the {test.rows:,} that both scored, it is {100 * (test.first - test.second):z.1f} points."

    if len(leaders) > 1:
        verdict = "tie"
    elif runner_up is None:
        verdict = "is the only setting that was scored"
    elif is_significant:
        verdict = measure.best
    else:
        verdict = "scores highest, with no clear lead"
    models = dict.fromkeys(model for one in leaders for model in results.models_of(one["series"]))
    rival = runner_up or (leaders[1] if len(leaders) > 1 else None)
    return Card(
        best=best,
        measure=measure.name,
        unit=measure.unit,
        languages=_languages(results.targets(task), best["languages"]),
        leaders=_names(leaders),
        verdict=verdict,
        lead=lead,
        models=list(models),
        rival=rival["series"] if rival else None,
    )


def _names(leaders: list[dict[str, Any]]) -> str:
    """A name may have commas in it."""
    names = [one["name"] for one in leaders[:MOST_NAMED]]
    if len(leaders) > MOST_NAMED:
        names.append(f"{len(leaders) - MOST_NAMED} more")
    if len(names) > 2 and any("," in name for name in names):
        return f"{'; '.join(names[:-1])}; and {names[-1]}"
    return in_words(names)


def _languages(targets: list[str], count: int) -> str:
    if count == len(targets) <= MOST_NAMED:
        return in_words(list(map(name_and_code, targets)))
    return "1 language" if count == 1 else f"{count} languages"


def _p(value: float) -> str:
    text = str(Number.p(value))
    return f"p < {text[1:]}" if text.startswith("<") else f"p = {text}"
