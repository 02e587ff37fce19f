"""Word alignment of Japanese with English, beside SimAlign with the same encoder and layer. Nothing is tuned on it."""

from pathlib import Path

lazy from simalign import SentenceAligner

from benchmarks.inputs import MIRROR
from benchmarks.timing import Work, show, timed
from parc.alignment.word_links import Aligner
from parc.datasets.public import fetch
from parc.models.engine import Engine

# From Neubig's Kyoto Free Translation Task, CC BY-SA 3.0.
PAIRS = "alignments/jaen.src-tgt", "64471c1189a30979966078c1172e264558d2aefb376553f7fb1a629d585f5a18"
GOLD = "alignments/jaen.gold", "05cace5aad9ee118dca8f73d9a98434c80fa5d6531e83a2b27b16057b583afa6"

Links = set[tuple[int, int, int]]  # a pair, and a word on each side


def lines(name: str, checksum: str) -> list[str]:
    return (Path(MIRROR, name) if MIRROR else fetch(name, checksum)).read_text("utf-8").splitlines()


def pairs() -> list[tuple[list[str], list[str]]]:
    sides = (line.split("|||") for line in lines(*PAIRS))
    return [(japanese.split(), english.split()) for japanese, english in sides]


def error_rate(found: Links, _: Links) -> str:
    """The gold links count from 1, and are all sure."""
    links = ((at, link.split("-")) for at, line in enumerate(lines(*GOLD)) for link in line.split())
    gold = {(at, int(first) - 1, int(second) - 1) for at, (first, second) in links}
    return f"alignment error rate {100 - 200 * len(found & gold) / (len(found) + len(gold)):.1f}"


def ours(model: str) -> Work:
    engine = Engine(None)
    aligner = Aligner.of(engine, model)
    bitext = pairs()
    list(aligner.links(engine, bitext[:4]))
    return lambda: {(at, *link) for at, links in enumerate(aligner.links(engine, bitext)) for link in links}


def simalign(model: str) -> Work:
    """With the quickest of its three ways of matching."""
    engine = Engine(None)
    aligner = SentenceAligner(
        str(engine.model(model).folder), matching_methods="a", layer=Aligner.of(engine, model).layer
    )
    bitext = pairs()
    aligner.get_word_aligns(*bitext[0])
    return lambda: {(at, *link) for at, pair in enumerate(bitext) for link in aligner.get_word_aligns(*pair)["inter"]}


def run() -> None:
    for model in ("labse", "mbert"):
        timings = {"parc": timed(ours, model), "SimAlign": timed(simalign, model)}
        show(f"Aligning with {model}", len(pairs()), timings, "parc", error_rate)
