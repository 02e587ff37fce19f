"""Translation by a model on this machine: NLLB, M2M-100, Marian or T5."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import langcodes

from parc.datasets import languages
from parc.errors import ParcError
from parc.models.hardware import detect
from parc.models.hub import resolve
from parc.splitting import sentences, split
from parc.translation.store import Outcome
lazy from parc.models.backends.seq2seq import Seq2Seq

BATCH_SIZE = 16  # sentences
MAX_SENTENCE_LENGTH = 400  # characters
# What models call a language, where that is none of its standard codes. NLLB's `sat_Beng` writes Ol Chiki.
MODEL_CODES = {"nb": "no", "nso": "ns", "sat": "sat_Beng", "zh": "cmn_Hans", "zh-Hant": "cmn_Hant"}


@dataclass(frozen=True)
class Direction:
    """How a model is told the target language."""

    prefix: str = ""  # goes before each input
    first_token: int | None = None  # must start each output


def translate_locally(
    name: str, codes: Sequence[str], precision: str, device: str, texts: list[str]
) -> Iterator[Outcome]:
    model = resolve(name)
    generate = Seq2Seq(model, detect(precision, device))
    direction = set_direction(generate.tokenizer, model.settings(), name, *codes)
    for group in _batches(sorted(texts, key=len)):
        pieces = {text: _pieces(text) for text in group}
        inputs = [direction.prefix + piece for text in group for piece in pieces[text]]
        outputs = (output for batch in _batches(inputs) for output in generate(batch, direction.first_token))
        for text in group:
            translation = " ".join(islice(outputs, len(pieces[text]))).strip()
            if translation:
                yield Outcome(text, translation)
            else:
                yield Outcome(text, None, "empty reply")


def _batches(texts: list[str]) -> list[list[str]]:
    return [texts[start : start + BATCH_SIZE] for start in range(0, len(texts), BATCH_SIZE)]


def _pieces(text: str) -> list[str]:
    """These models were trained on single sentences, and drop some when given several."""
    return [piece for sentence in sentences(text) for piece in split(sentence, MAX_SENTENCE_LENGTH)]


def set_direction(tokenizer: Any, config: dict[str, Any], name: str, source: str, target: str) -> Direction:
    """Give the tokenizer the source language, and say how the model is told the target."""
    vocabulary = tokenizer.get_vocab()
    if hasattr(tokenizer, "get_lang_id"):
        direction = _m2m_direction(tokenizer, source, target)
    elif "eng_Latn" in vocabulary:
        direction = _nllb_direction(tokenizer, vocabulary, source, target)
    elif config.get("model_type") == "marian":
        direction = _marian_direction(tokenizer, vocabulary, target)
    else:
        direction = _t5_direction(config, source, target)
    if direction is None:
        raise ParcError(
            f"The model {name} does not translate into {target!r}. Choose one that does, or give the model's own code "
            "for the language under the translator's `codes`."
        )
    return direction


def _m2m_direction(tokenizer: Any, source: str, target: str) -> Direction | None:
    source_code = _model_code(source, tokenizer.lang_code_to_id)
    target_code = _model_code(target, tokenizer.lang_code_to_id)
    if not (source_code and target_code):
        return None
    tokenizer.src_lang = source_code
    return Direction(first_token=tokenizer.get_lang_id(target_code))


def _nllb_direction(tokenizer: Any, vocabulary: dict[str, int], source: str, target: str) -> Direction | None:
    known = {token for token in vocabulary if "_" in token}  # `sw` alone is a piece of a word
    source_code = _model_code(source, known)
    target_code = _model_code(target, known)
    if not (source_code and target_code):
        return None
    tokenizer.src_lang = source_code
    return Direction(first_token=vocabulary[target_code])


def _marian_direction(tokenizer: Any, vocabulary: dict[str, int], target: str) -> Direction | None:
    known = {token[2:-2] for token in vocabulary if token.startswith(">>")}
    if code := _model_code(target, known):
        return Direction(prefix=f">>{code}<< ")
    if _model_code(target, [getattr(tokenizer, "target_lang", None)]):
        return Direction()
    return None


def _t5_direction(config: dict[str, Any], source: str, target: str) -> Direction | None:
    tasks = config.get("task_specific_params") or {}
    if task := tasks.get(f"translation_{source}_to_{target}"):
        return Direction(prefix=task["prefix"])
    return None


def _model_code(code: str, known: Container[str | None]) -> str | None:
    return next((spelling for spelling in _spellings(code) if spelling in known), None)


def _spellings(code: str) -> list[str]:
    """The codes that a model may have for a language, the most exact first."""
    language = languages.find(code)
    if not language:
        return [code]
    alpha3 = langcodes.Language.get(language.code, normalize=False).to_alpha3()
    spellings = [code, language.flores, MODEL_CODES.get(language.code), f"{alpha3}_{language.script}"]
    if "-" not in language.code:  # a code with no script stands for the language's usual one
        spellings += [language.code, language.iso3, language.flores[:3], alpha3]
    return [spelling for spelling in spellings if spelling]
