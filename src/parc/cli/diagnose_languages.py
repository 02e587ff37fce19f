"""What `parc diagnose` says of each language: whether the encoders can read it, and what a dictionary would cover."""

from collections.abc import Sequence
from dataclasses import dataclass

from parc.datasets import languages
from parc.methods.adaptation.glossing import Glosser
from parc.methods.adaptation.lexicon import lexicon_from_dictionary
from parc.methods.data import Dictionary, merged
from parc.methods.linear import confidence
from parc.methods.linear.evidence import COVERAGE_RAMP
from parc.methods.linear.space import points, statistics_for
from parc.models.engine import Engine

LABEL_SOME = "rows that a speaker labelled (--checked) or sentence pairs (--bitext)"


@dataclass(frozen=True)
class LanguageGroup:
    value: str | None  # as the user named it
    texts: list[str]

    @property
    def language(self) -> languages.Language | None:
        return languages.find(self.value) if self.value else None

    @property
    def name(self) -> str:
        if self.language and self.language.name != self.value:
            return f"{self.value} ({self.language.name})"
        return self.value or "(empty)"


@dataclass(frozen=True)
class Finding:
    group: LanguageGroup
    unreadable: float  # the share of its rows
    dictionary: str  # whose it is, or none
    coverage: float | None  # of the rows' letters


def findings(
    groups: Sequence[LanguageGroup], pool: list[str], own: Dictionary, public: dict[str, Dictionary], engine: Engine
) -> list[Finding]:
    statistics = statistics_for(None)
    usual = confidence.usual_readability(points(engine, pool, None, statistics) if pool else None)
    found = []
    for group in groups:
        readability = confidence.readability(points(engine, group.texts, None, statistics), usual)
        assert readability is not None
        dictionaries = {"your own": own, "GATITOS": public.get(group.language.code, {}) if group.language else {}}
        names = [name for name, dictionary in dictionaries.items() if dictionary]
        coverage = None
        if names:
            coverage = Glosser(lexicon_from_dictionary(merged(dictionaries.values()))).coverage(group.texts)
        unreadable = float((readability < confidence.UNREADABLE).mean())
        found.append(Finding(group, unreadable, " and ".join(names) or "none", coverage))
    return found


def advice_on(finding: Finding) -> str:
    if finding.coverage is not None:
        dictionary = f"The dictionary ({finding.dictionary}) covers {finding.coverage:.0%} of the text"
    elif finding.group.language:
        dictionary = "There is no public dictionary"
    else:
        dictionary = "Name the language (--language), and there may be a public dictionary"
    if finding.unreadable < confidence.MANY_UNREADABLE:
        return f"The encoders can read most rows. {dictionary}."
    if finding.coverage is None:
        remedy = f"Your own dictionary (--dictionary), {LABEL_SOME} would help"
    elif finding.coverage < COVERAGE_RAMP[1]:
        remedy = f"That is too little to help much; {LABEL_SOME} would"
    else:
        remedy = f"Give classify the same options; {LABEL_SOME} would help too"
    return f"The encoders can hardly read {finding.unreadable:.0%} of the rows. {dictionary}. {remedy}."
