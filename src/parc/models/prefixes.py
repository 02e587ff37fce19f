"""Retrievers that were trained with a prefix before every text."""

import logging
import re
from pathlib import Path

from parc.models.hub import Model

E5 = re.compile(r"(^|[-_])m?e5([-_]|$)", re.IGNORECASE)

log = logging.getLogger(__name__)


def warn_if_prefix_is_due(name: str, model: Model) -> None:
    if model.settings("config_sentence_transformers.json").get("default_prompt_name"):
        return  # the library puts it there
    names = [name, model.location, model.settings().get("_name_or_path") or ""]
    if any(E5.search(Path(one).name) for one in names):
        log.warning(
            '%s is an E5 model, which was trained with "query: " before every text and does worse without it. '
            'Give --prefix "query: ", or `prefixes:` in a config.',
            name,
        )
