"""A summary in plain words, for the page and the terminal alike."""

from collections.abc import Iterator

from parc.review.summary.figures import Summary
from parc.review.summary.threshold import Cut, Triage, fewest_rows

MOST_LINES = 15
LONGEST_NAME = 40


def percent(share: float) -> str:
    """With a decimal near 0 and 100, neither of which is shown unless it is so."""
    if 0 < share < 0.0005:
        return "<0.1%"
    if 0.9995 <= share < 1:
        return ">99.9%"
    if 0 < share < 0.0995 or 0.99 < share < 1:
        return f"{share:.1%}"
    return f"{share:.0%}"


def span(low: float, high: float) -> str:
    return f"{percent(low).removesuffix('%')}–{percent(high)}"


def rows(count: float, kind: str = "") -> str:
    return " ".join(filter(None, [f"{count:,.0f}", kind, "row" if count == 1 else "rows"]))


def target(triage: Triage) -> str:
    return f"{100 * triage.target:g}%"


def basis(summary: Summary) -> str:
    whole = summary.whole
    if not summary.is_checked:
        return (
            f"Unchecked: these are plain counts of what the classifier said of {rows(whole.rows[0])}. "
            "They may be far from the truth, as no random sample of the rows has been checked."
        )
    return f"{rows(whole.rows[0])}. A person checked a random sample of {whole.checked[0]:,.0f}."


def largest_shares(summary: Summary) -> Iterator[str]:
    """Lines for a terminal."""
    whole = summary.whole
    shown = summary.labels_by_share[:MOST_LINES]
    names = [" ".join(summary.labels[label].split())[:LONGEST_NAME] for label in shown]
    for label, name in zip(shown, names, strict=True):
        figures = f"{percent(whole.plain_shares[0, label]):>6}"
        if shares := whole.shares:
            interval = span(shares.low[0, label], shares.high[0, label])
            figures = f"{percent(shares.value[0, label]):>6}  {interval:12}counted {figures.strip()}"
        yield f"  {name:{max(map(len, names))}} {figures}"
    if len(summary.labels) > len(shown):
        yield f"  and {len(summary.labels) - len(shown):,} more"


def accuracy(summary: Summary) -> str:
    found = summary.whole.accuracy
    if found is None or summary.triage is None:
        return "The classifier's accuracy cannot be measured, as there is no guess of its own for any checked row."
    subject = "The classifier has every label right for" if summary.multi_label else "The classifier is right for"
    return f"{subject} {percent(found.value[0, 0])} of rows (95% interval {span(found.low[0, 0], found.high[0, 0])})."


def threshold(triage: Triage) -> str:
    goal = target(triage)
    if cut := triage.safe:
        if not cut.under:
            return f"The rows as a whole are at least {goal} right, so none is left to check."
        if not cut.threshold:
            return f"The rows that have a guess are at least {goal} right as a whole. {_leaves(cut)}"
        return f"Rows with a confidence of {cut.threshold:g} or more are at least {goal} right. {_leaves(cut)}"
    verdict = f"No confidence threshold can be shown to give {goal} accuracy."
    if (cut := triage.apparent) is None:
        if triage.checked < fewest_rows(triage.target):
            return f"{verdict} That takes at least {rows(fewest_rows(triage.target), 'checked')}."
        return f"{verdict} Even the surest of the checked rows fall short of it."
    where = "as a whole"
    if cut.threshold:
        where = f"from a confidence of {cut.threshold:g}, which would leave {rows(cut.to_check)} to check"
    return f"{verdict} The checked rows reach it {where}, but that may be luck. Checking more rows would tell."


def cautions(summary: Summary) -> Iterator[str]:
    """What weakens the figures."""
    doubts = summary.doubts
    left_out = summary.left_out
    if doubts.is_unlike_file:
        yield (
            "The checked rows differ from the others far more than a random sample would. If they were not drawn at "
            "random from the whole file, these figures do not hold: draw a sample with parc review."
        )
    if doubts.skipped:
        yield (
            f"The sample has {rows(doubts.skipped)} with no answer. The intervals allow for any label there, so they "
            "are wider, and the threshold takes the guess for wrong. Have a speaker answer what was skipped, and give "
            "all the files of answers."
        )
    if doubts.looks_learnt:
        yield (
            "The classifier seems to have learnt from the checked rows, so the shares rest on those rows alone. "
            "Give them to parc classify with --checked, not in the pool, and keep all the columns of its output."
        )
    elif doubts.without_guess:
        yield (
            f"The classifier learnt from {rows(doubts.without_guess, 'checked')} and has no guess of its own there. "
            "They count towards the shares, but not towards accuracy."
        )
    if left_out.other_file:
        yield (
            f"Left out: {rows(left_out.other_file, 'checked')} drawn from another file, or from this one before its "
            "texts changed. A sample speaks only for the rows that it was drawn from."
        )
    if left_out.not_found:
        yield f"Left out: {rows(left_out.not_found, 'checked')} with a text that this file does not have."


def notes(summary: Summary) -> Iterator[str]:
    if summary.multi_label:
        yield "A row may have several labels or none, so the shares need not add up to 100%."
    if summary.left_out.teach:
        yield f"No estimate uses the {rows(summary.left_out.teach)} chosen to teach, as that choice is not random."
    if guessed := summary.undecided - summary.uncounted:
        yield f"The classifier left {rows(guessed)} undecided. Its best guess is counted there."
    if summary.uncounted and summary.is_checked:
        yield f"The file has no guess for {rows(summary.uncounted, 'undecided')}. Accuracy is that of the others."


def _leaves(cut: Cut) -> str:
    if cut.to_check == cut.under:
        return f"That leaves {rows(cut.to_check)} to check."
    return f"That leaves {rows(cut.to_check)} to check, beside {cut.under - cut.to_check:,} already answered."
