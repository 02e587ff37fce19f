"""Where each of a task's sets comes from, and which of them share their ids."""

from pathlib import Path

from parc.config.schema import Config, Task
from parc.config.values import DataFile
from parc.datasets import languages
from parc.datasets.catalog import PublicSet, catalog
from parc.datasets.languages import ENGLISH, ENGLISH_COPY
from parc.datasets.target_data import public_bitext, public_dictionary
from parc.errors import ParcError
from parc.workflow.planning.user_files import user_file
from parc.workflow.settings.base import UserFile

SHARED_IDS = "shared"  # the id space of a task's parallel sets

PUBLIC_PAIRS = {"gatitos": public_dictionary, "seed": public_bitext}

Origin = UserFile | PublicSet


class Origins:
    """A split is `pool`, `test`, `bitext` or `dictionary`; or one of `PUBLIC_PAIRS`, which every task has."""

    def __init__(self, config: Config, task: Task) -> None:
        self.config = config
        self.task = task
        references = {f"{language}-human": file for language, file in task.references.items()}
        self._origins = {
            "pool": self._public("pool") | _files(task.pool),
            "test": self._public("test") | _files(task.test | references),
            "bitext": _files(task.bitext) if isinstance(task.bitext, dict) else {},
            "dictionary": _files(task.dictionaries),
        }

    @property
    def test_languages(self) -> list[str]:
        return [language for language in self._origins["test"] if language == languages.base(language)]

    @property
    def default_source(self) -> str | None:
        if self.key("pool", ENGLISH):
            return ENGLISH
        return next(iter(self._origins["pool"]), None)

    @property
    def first_test_set(self) -> Origin:
        return next(iter(self._origins["test"].values()))

    def key(self, split: str, language: str) -> str | None:
        """The task's own name for a language, which may be another of its codes. None if it has no such set."""
        if split in PUBLIC_PAIRS:
            return language if PUBLIC_PAIRS[split](language) else None
        if language in self._origins[split]:
            return language
        wanted = ENGLISH if (split, language) == ("test", ENGLISH_COPY) else _canonical(language)
        return next((key for key in self._origins[split] if _canonical(key) == wanted), None)

    def find(self, split: str, language: str) -> Origin | None:
        if split in PUBLIC_PAIRS:
            return PUBLIC_PAIRS[split](language)
        key = self.key(split, language)
        return None if key is None else self._origins[split][key]

    def has_pool(self, language: str) -> bool:
        origin = self.find("pool", language)
        if origin is None:
            translator = self.config.translator
            return bool(translator and translator.pools and self.key("pool", ENGLISH))
        if isinstance(origin, PublicSet) and self.config.mirror:
            return all(path.exists() for path in self.mirrored(origin))
        return True

    def mirrored(self, part: PublicSet) -> list[Path]:
        if not self.config.mirror:
            return []
        folder = Path(self.config.mirror).expanduser()
        if not folder.is_dir():
            raise ParcError(
                f"mirror: the folder {folder} does not exist. Correct it, or remove it to download the data."
            )
        return [folder / name for name in part.files]

    def id_space(self, split: str, language: str) -> str:
        """A name that two sets have in common only if an id stands for the same row in both."""
        key = self.key(split, language)
        english = self.key(split, ENGLISH)
        if key is None:  # we translate it, row by row
            return self.id_space(split, english) if english else language
        origin = self._origins[split][key]
        if isinstance(origin, PublicSet):
            return SHARED_IDS if self._has_english_ids(split, origin) else key
        if self.task.parallel:
            return SHARED_IDS
        references = self.key(split, f"{languages.base(key)}-human")
        if references and isinstance(self._origins[split][references], UserFile) and key != english:
            return self.id_space(split, english) if english else languages.base(references)
        return key

    def share_ids(self, split: str, first: str, second: str) -> bool:
        return self.id_space(split, first) == self.id_space(split, second)

    def _public(self, split: str) -> dict[str, Origin]:
        parts = catalog(self.task.dataset) if self.task.dataset else {}
        return {language: part for (its_split, language), part in parts.items() if its_split == split}

    def _has_english_ids(self, split: str, part: PublicSet) -> bool:
        """Most public files number their rows by position, so a translation that lost a row has lost its ids."""
        parts = self._public(split)
        english = parts.get(ENGLISH) or parts.get("eng_Latn")
        if not isinstance(english, PublicSet):
            return False
        if not part.translated:
            return part == english
        return part.rows == english.rows or part.reader == "indexed"


def _files(given: dict[str, DataFile]) -> dict[str, Origin]:
    return {language: user_file(file) for language, file in given.items()}


def _canonical(name: str) -> str:
    """`sw-human` for `swh_Latn-human`."""
    return languages.canonical_code(name) + name.removeprefix(languages.base(name))
