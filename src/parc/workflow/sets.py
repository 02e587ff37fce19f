"""A task's pools and test sets: where each comes from, and the jobs that make and check it."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from parc.config.load import suggest
from parc.config.schema import Config, DataFile, Pattern
from parc.datasets import languages
from parc.datasets.catalog import PublicSet, catalog
from parc.errors import ParcError
from parc.methods.table import Cell
from parc.prompts.pattern import default_pattern, takes_pairs
from parc.storage.files import digest, digest_files, read_json, write_text
from parc.text import by_label, label_key
from parc.workflow.jobs import CACHE, RESULTS, Job, code_digest, identity

ENGLISH = "en"
SHARED_IDS = "shared"  # the id space of a task's parallel sets


@dataclass(frozen=True)
class RowSet:
    job: Job
    rows: int  # at most
    translated: bool = False  # row by row, from the English set
    by_us: bool = False
    labelled: bool = True


@dataclass(frozen=True)
class Shard:
    rows: Job
    number: int
    start: int
    length: int | None  # None for the last

    @property
    def settings(self) -> dict[str, Any]:
        return {"rows": self.rows, "start": self.start, "length": self.length}


class TaskSets:
    def __init__(self, config: Config, name: str, translations: Path) -> None:
        if name not in config.tasks:
            raise ParcError(f"there is no task {name!r}.{suggest(name, config.tasks)}")
        self.config, self.name, self.task, self.translations = config, name, config.tasks[name], translations
        public = catalog(self.task.dataset) if self.task.dataset else {}
        own = {
            "pool": self.task.pool,
            "test": self.task.test | {f"{k}-human": v for k, v in self.task.references.items()},
        }
        self.origins: dict[str, dict[str, DataFile | PublicSet]] = {
            split: {language: part for (its, language), part in public.items() if its == split} | files
            for split, files in own.items()
        }
        self.origins["bitext"] = dict(self.task.bitext) if isinstance(self.task.bitext, dict) else {}
        self.origins["dictionary"] = dict(self.task.dictionaries)
        self.runtime: dict[str, Any] = {"precision": config.precision, "cache": CACHE if config.cache else None}
        self.runtime |= {"device": config.device, "prefixes": config.prefixes}
        self._sets: dict[tuple[str, str, int | None], RowSet] = {}
        self._facts: dict[str, dict[str, Any]] = {}

    @property
    def languages(self) -> list[str]:
        return [language for language in self.origins["test"] if language == languages.base(language)]

    @property
    def default_source(self) -> str | None:
        return ENGLISH if self.key("pool", ENGLISH) else next(iter(self.origins["pool"]), None)

    @cached_property
    def classes(self) -> list[str]:
        if self.task.labels:
            return sorted(self.task.labels)
        first = self.origins["pool"].get(self.key("pool", self.default_source or "") or "")
        labels = self.facts(first, None, None)["labels"] if isinstance(first, DataFile) else []
        if len(labels) < 2:
            raise ParcError(f"tasks.{self.name}: list its `labels`, or give it a pool with two or more.")
        return labels

    @cached_property
    def pair(self) -> bool:
        if self.task.patterns:
            return takes_pairs(next(iter(self.task.patterns.values())).template)
        first = next(iter(self.origins["test"].values()))
        return self.facts(first, None, None)["pair"] if isinstance(first, DataFile) else first.reader == "xnli"

    @cached_property
    def patterns(self) -> dict[str, Pattern]:
        return self.task.patterns or {"p0": Pattern(template=default_pattern(self.pair))}

    def words(self, pattern: str) -> dict[str, str]:
        return self._by_label(self.task.labels | self.patterns[pattern].words, f"patterns.{pattern}.words")

    @property
    def descriptions(self) -> dict[str, str]:
        return self._by_label(self.task.descriptions, "descriptions")

    def key(self, split: str, language: str) -> str | None:
        """The task's own name for a language, which may be another of its codes."""
        if language in self.origins[split]:
            return language
        wanted = languages.canonical_code(language), language.removeprefix(languages.base(language))
        for key in self.origins[split]:
            if (languages.canonical_code(key), key.removeprefix(languages.base(key))) == wanted:
                return key
        return None

    def id_space(self, split: str, language: str) -> str:
        """A name that two sets have in common only if an id stands for the same row in both."""
        key = self.key(split, language)
        english = self.key(split, ENGLISH)
        if key is None:  # we translate it, row by row
            return self.id_space(split, english) if english else language
        origin = self.origins[split][key]
        if isinstance(origin, PublicSet):
            return SHARED_IDS if self._has_english_ids(split, origin) else key
        if self.task.parallel:
            return SHARED_IDS
        references = self.key(split, f"{languages.base(key)}-human")
        if references and isinstance(self.origins[split][references], DataFile) and key != english:
            return self.id_space(split, english) if english else languages.base(references)
        return key

    def share_ids(self, split: str, first: str, second: str) -> bool:
        return self.id_space(split, first) == self.id_space(split, second)

    def has_pool(self, language: str) -> bool:
        origin = self.origins["pool"].get(self.key("pool", language) or "")
        if isinstance(origin, PublicSet):
            mirror = self.config.mirror
            return all(self._mirrored(name).exists() if mirror else checksum for name, checksum in origin.files.items())
        translator = self.config.translator
        return bool(origin or translator and translator.pools and self.key("pool", ENGLISH))

    def require_labels(self, source: str) -> None:
        origin = self.origins["pool"].get(self.key("pool", source) or self.key("pool", ENGLISH) or "")
        if isinstance(origin, DataFile):
            self.facts(origin, self.classes, self.pair, labelled=True)

    def get(self, split: str, language: str, sample: int | None = None) -> RowSet:
        if (split, language, sample) not in self._sets:
            key = self.key(split, language)
            made = self._prepared(split, key, sample, language) if key else self._translated(split, language, sample)
            self._sets[split, language, sample] = made
        return self._sets[split, language, sample]

    def shards(self, split: str, language: str, sample: int | None = None) -> list[Shard]:
        rows, size = self.get(split, language, sample), self.config.shard_size
        starts = range(0, max(1, rows.rows), size)
        return [Shard(rows.job, at, start, size if start != starts[-1] else None) for at, start in enumerate(starts)]

    def prompt(self, cell: Cell) -> dict[str, Any]:
        assert cell.pattern
        template = self.patterns[cell.pattern].template
        return {"model": cell.model, "layout": cell.layout, "template": template, "words": self.words(cell.pattern)}

    def bitext(self, language: str) -> Job:
        file = self._file("bitext", language)
        facts = self.facts(file, None, True)
        settings = {"file": file.model_dump() | {"path": facts["path"]}, "labels": None, "pair": True}
        settings |= {"pool": True, "tidy": True}
        return Job.shared("prepare", [self.name, f"bitext-{language}"], settings, content=facts["content"])

    def dictionary(self, language: str) -> dict[str, Any]:
        from parc.datasets.lexicon import read_dictionary

        file = self._file("dictionary", language)
        settings = {"path": str(Path(file.path).expanduser()), "encoding": file.encoding, "sheet": file.sheet}
        read_dictionary(**settings)  # type: ignore[arg-type]  # a bad one stops the run before any job starts
        return settings

    def validation(self, split: str, language: str, sample: int | None) -> Job:
        key, english = self.key(split, language), self.key(split, ENGLISH)
        rows = self._prepared(split, key, None, language, as_is=True) if key else self.get(split, language, sample)
        settings: dict[str, Any] = {"task": self.name, "language": language, "split": split, "rows": rows.job}
        versions: dict[str, Any] = {"table": digest_files([languages.TABLE])}
        human, machine = (self.key(split, f"{language}{variant}") for variant in languages.VARIANTS)
        if english and (rows.translated or human):
            original = self._prepared(split, english, None, ENGLISH, as_is=True)
            settings |= {"english": original.job, "by_id": self.share_ids(split, language, ENGLISH)}
            settings["whole"] = not (rows.by_us and (sample or split == "pool"))
        if human:
            if not self.share_ids(split, machine or language, human):
                raise ParcError(
                    f"tasks.{self.name}: the ids of the {language} test set are not those of its references. "
                    "Give a test set with the same ids, or remove the references."
                )
            settings |= {
                "human": self.get(split, human).job,
                "machine": self.get(split, machine).job if machine else rows.job,
            }
            settings |= {"retriever": self.config.validation_retriever, "runtime": self.runtime}
            versions["models"] = [identity(self.config.validation_retriever)]
        return Job.shared("validate", [self.name, f"{split}-{language}"], settings, **versions)

    def facts(self, file: DataFile, labels: list[str] | None, pair: bool | None, **needs: bool) -> dict[str, Any]:
        """Read a user's file through once, so that a bad one stops the run before any job starts."""
        question = digest([file.model_dump(), labels, pair, needs])
        if question not in self._facts:
            path = Path(file.path).expanduser()
            content = digest_files([path]) if path.is_file() else None
            memo = Path(RESULTS, "jobs", "files", f"{digest([question, content, code_digest('prepare')])}.json")
            if not memo.exists():
                from parc.stages.prepare import inspect

                write_text(memo, inspect(file.model_dump() | {"path": str(path)}, labels, pair, **needs))
            self._facts[question] = read_json(memo) | {"content": content, "path": str(path)}
        return self._facts[question]

    def _has_english_ids(self, split: str, part: PublicSet) -> bool:
        """Most public files number their rows by position, so a translation that lost a row has lost its ids."""
        assert self.task.dataset
        parts = catalog(self.task.dataset)
        english = parts.get((split, ENGLISH)) or parts[split, "eng_Latn"]
        if not part.translated:
            return part == english
        return part.rows == english.rows or part.reader == "indexed"

    def _file(self, kind: str, language: str) -> DataFile:
        file = self.origins[kind][self.key(kind, language) or language]
        assert isinstance(file, DataFile)
        return file

    def _by_label(self, given: dict[str, str], key: str) -> dict[str, str]:
        for label in given:
            if label_key(label) not in map(label_key, self.classes):
                raise ParcError(f"tasks.{self.name}.{key}: there is no label {label!r}.{suggest(label, self.classes)}")
        return by_label(given, self.classes)

    def _mirrored(self, name: str) -> Path:
        folder = Path(self.config.mirror or "").expanduser()
        if not folder.is_dir():
            raise ParcError(
                f"mirror: the folder {folder} does not exist. Correct it, or remove it to download the data."
            )
        return folder / name

    def _prepared(self, split: str, key: str, sample: int | None, drawn_for: str, as_is: bool = False) -> RowSet:
        """`as_is` keeps a pool's order and its repeated rows, which validation has to see."""
        origin = self.origins[split][key]
        settings: dict[str, Any] = {
            "pool": split == "pool",
            "tidy": split == "pool" and not as_is,
            "labels": self.classes,
        }
        if isinstance(origin, DataFile):
            facts = self.facts(origin, self.classes, self.pair, own_ids=split == "test")
            settings |= {"file": origin.model_dump() | {"path": facts["path"]}, "pair": self.pair}
            rows, content, labelled = facts["rows"], facts["content"], bool(facts["labels"])
            translated = self.task.parallel and languages.canonical_code(key) != ENGLISH
        else:
            rows, content, translated, labelled = origin.rows, None, origin.translated, True
            settings |= {"reader": origin.reader, "checksums": list(origin.files.items())}
            if self.config.mirror:
                paths = [self._mirrored(name) for name in origin.files]
                if absent := [path for path in paths if not path.is_file()]:
                    raise ParcError(f"mirror: {absent[0]} does not exist. Copy it there, or remove `mirror`.")
                settings["paths"], content = list(map(str, paths)), digest_files(paths)
        if sample:  # languages draw their samples apart, so that a mean over them rests on more rows
            settings |= {"sample": sample, "salt": languages.canonical_code(drawn_for)}
        job = Job.shared("prepare", [self.name, f"{split}-{key}"], settings, content=content)
        return RowSet(job, min(rows, sample or rows), translated, labelled=labelled)

    def _translated(self, split: str, language: str, sample: int | None) -> RowSet:
        translator, english = self.config.translator, self.key(split, ENGLISH)
        if not (translator and english):
            raise ParcError(
                f"the task {self.name!r} has no test set in {language!r}.{suggest(language, self.languages)} "
                "Or add a file under its `test`, or an English one and a `translator`."
            )
        from parc.translation.codes import translator_codes

        original = self._prepared(split, english, sample, language)
        pace = {"requests_per_second", "timeout", "attempts", "backoff"}
        settings = {
            "task": self.name,
            "rows": original.job,
            "language": language,
            "codes": translator_codes(translator.service, ENGLISH, language, translator.codes),
            "translator": translator.model_dump(include={"service", "model", "url", *pace}),
            "store": str(self.translations),
            "precision": self.config.precision,
            "device": self.config.device,
        }
        job = Job.shared("translate", [self.name, f"{split}-{language}"], settings)
        return replace(original, job=job, translated=True, by_us=True)
