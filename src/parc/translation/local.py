"""Translation by a model on this machine: NLLB, M2M-100, Marian or T5."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from parc.data import languages
from parc.errors import ParcError
from parc.models.hardware import detect
from parc.models.hub import resolve
from parc.translation.splitting import sentences, split
from parc.translation.store import Outcome

BATCH = 16  # sentences
LONGEST = 400  # characters of one sentence


def translate_locally(name: str, codes: Sequence[str], precision: str, texts: list[str]) -> Iterator[Outcome]:
    from parc.models.seq2seq import Seq2Seq

    model = resolve(name)
    generate = Seq2Seq(model, detect(precision))
    prefix, first_token = steer(generate.tokenizer, model.settings(), name, *codes)
    ordered = sorted(texts, key=len)
    for start in range(0, len(ordered), BATCH):
        # These models were trained on single sentences, and drop some when given several.
        group = ordered[start : start + BATCH]
        pieces = [[piece for sentence in sentences(text) for piece in split(sentence, LONGEST)] for text in group]
        flat = [prefix + piece for own in pieces for piece in own]
        replies = (reply for at in range(0, len(flat), BATCH) for reply in generate(flat[at : at + BATCH], first_token))
        for text, own in zip(group, pieces, strict=True):
            translation = " ".join(islice(replies, len(own))).strip()
            yield Outcome(text, translation) if translation else Outcome(text, None, "empty reply")


def steer(tokenizer: Any, config: dict[str, Any], name: str, source: str, target: str) -> tuple[str, int | None]:
    """Set the model's direction. Returns what goes before each input, and the token that must start each output."""
    vocabulary = tokenizer.get_vocab()

    def spellings(code: str) -> list[str]:
        language = languages.find(code)
        return [code, language.flores, language.iso3, language.flores[:3]] if language else [code]

    def listed(code: str, form: str) -> str | None:
        return next((spelling for spelling in spellings(code) if form.format(spelling) in vocabulary), None)

    if hasattr(tokenizer, "get_lang_id") and target in tokenizer.lang_code_to_id:  # M2M-100
        tokenizer.src_lang = source
        return "", tokenizer.get_lang_id(target)
    if "eng_Latn" in vocabulary:  # NLLB
        flores = [
            next((one for one in spellings(code) if "_" in one and one in vocabulary), None)
            for code in (source, target)
        ]
        if all(flores):
            tokenizer.src_lang = flores[0]
            return "", vocabulary[flores[1]]
    elif config.get("model_type") == "marian":
        if code := listed(target, ">>{}<<"):
            return f">>{code}<< ", None
        if getattr(tokenizer, "target_lang", None) in spellings(target):
            return "", None
    elif task := (config.get("task_specific_params") or {}).get(f"translation_{source}_to_{target}"):  # T5
        return task["prefix"], None
    raise ParcError(
        f"The model {name} does not translate into {target!r}. Choose one that does, or give the model's own code "
        "for the language under the translator's `codes`."
    )
