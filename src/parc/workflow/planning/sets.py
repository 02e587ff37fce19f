"""A task's labels and patterns, and the tables of its pools and test sets."""

from dataclasses import dataclass, replace
from functools import cached_property

from parc.config.load import suggest
from parc.config.schema import Config, Pattern
from parc.datasets.catalog import PublicSet
from parc.datasets.languages import canonical_code
from parc.errors import ParcError
from parc.prompts.pattern import default_pattern, takes_pairs
from parc.text import by_label, label_key
from parc.workflow import paths
from parc.workflow.planning.origins import ENGLISH, Origins
from parc.workflow.planning.user_files import Contents, Requirements, contents_of
from parc.workflow.planning.versions import Versions
from parc.workflow.settings import Shard, TaskSettings, UserFile


@dataclass(frozen=True)
class RowSet:
    name: str  # as in test-sw~sample-200
    path: str
    rows: int  # at most
    labelled: bool
    translated: bool  # row by row, from the English set
    original: "RowSet | None" = None  # only for a set that we translate


class TaskSets:
    def __init__(self, config: Config, name: str, versions: Versions) -> None:
        if name not in config.tasks:
            raise ParcError(f"there is no task {name!r}.{suggest(name, config.tasks)}")
        self.config = config
        self.name = name
        self.versions = versions
        self.task = config.tasks[name]
        self.origins = Origins(config, self.task)
        self._sets: dict[tuple[str, str, int | None], RowSet] = {}
        self._labelled_pools: set[str] = set()
        self._read_dictionaries: set[UserFile] = set()

    @cached_property
    def classes(self) -> list[str]:
        if self.task.labels:
            return sorted(self.task.labels)
        pool = self.origins.find("pool", self.origins.default_source or ENGLISH)
        labels = self.contents(pool, Requirements()).labels if isinstance(pool, UserFile) else []
        if len(labels) < 2:
            raise ParcError(f"tasks.{self.name}: list its `labels`, or give it a pool with two or more.")
        return labels

    @cached_property
    def pair(self) -> bool:
        if self.task.patterns:
            return takes_pairs(next(iter(self.task.patterns.values())).template)
        test = self.origins.first_test_set
        if isinstance(test, PublicSet):
            return test.reader == "xnli"
        return self.contents(test, Requirements()).pair

    @property
    def settings(self) -> TaskSettings:
        return TaskSettings(self.classes, self.pair)

    @cached_property
    def patterns(self) -> dict[str, Pattern]:
        return self.task.patterns or {"p0": Pattern(template=default_pattern(self.pair))}

    def words(self, pattern: str) -> dict[str, str]:
        return self._by_label(self.task.labels | self.patterns[pattern].words, f"patterns.{pattern}.words")

    @property
    def descriptions(self) -> dict[str, str]:
        return self._by_label(self.task.descriptions, "descriptions")

    def get(self, split: str, language: str, sample: int | None = None) -> RowSet:
        if (split, language, sample) not in self._sets:
            if self.origins.key(split, language):
                found = self._prepared(split, language, sample)
            else:
                found = self._translated(split, language, sample)
            self._sets[split, language, sample] = found
        return self._sets[split, language, sample]

    def as_is(self, split: str, language: str) -> RowSet:
        """All rows of a set that we do not translate. A pool keeps its order and its repeated rows."""
        whole = self.get(split, language)
        if split == "pool":
            return self._renamed(whole, {"as": "is"})
        return whole

    def originals(self) -> dict[str, str]:
        return {rows.path: rows.original.path for rows in self._sets.values() if rows.original}

    def shards(self, rows: RowSet) -> list[Shard]:
        size = self.config.shard_size
        shards = [Shard(rows.path, number, start, size) for number, start in enumerate(range(0, rows.rows, size))]
        return [*shards[:-1], replace(shards[-1], length=None)]

    def require_labels(self, source: str) -> None:
        if source in self._labelled_pools:
            return
        origin = self.origins.find("pool", source) or self.origins.find("pool", ENGLISH)
        if isinstance(origin, UserFile):
            self.contents(origin, Requirements(self.classes, self.pair, labelled=True))
        self._labelled_pools.add(source)

    def dictionary(self, language: str) -> UserFile:
        from parc.datasets.lexicon import read_dictionary

        file = self.origins.find("dictionary", language)
        assert isinstance(file, UserFile)
        if file not in self._read_dictionaries:
            read_dictionary(file.path, file.encoding, file.sheet)  # a bad one stops the run before any job starts
            self._read_dictionaries.add(file)
        return file

    def contents(self, file: UserFile, required: Requirements) -> Contents:
        return contents_of(file, required, self.versions)

    def _prepared(self, split: str, language: str, sample: int | None) -> RowSet:
        if sample:
            whole = self.get(split, language)
            return replace(self._renamed(whole, {"sample": sample}), rows=min(whole.rows, sample))
        origin = self.origins.find(split, language)
        name = f"{split}-{self.origins.key(split, language)}"
        path = paths.rows(self.name, name)
        if isinstance(origin, PublicSet):
            for file in self.origins.mirrored(origin):
                if not file.is_file():
                    raise ParcError(f"mirror: {file} does not exist. Copy it there, or remove `mirror`.")
            return RowSet(name, path, origin.rows, labelled=True, translated=origin.translated)
        assert origin is not None
        if split == "bitext":
            contents = self.contents(origin, Requirements(pair=True))
        else:
            contents = self.contents(origin, Requirements(self.classes, self.pair, own_ids=split == "test"))
        translated = self.task.parallel and canonical_code(language) != ENGLISH
        return RowSet(name, path, contents.rows, bool(contents.labels), translated)

    def _translated(self, split: str, language: str, sample: int | None) -> RowSet:
        if not (self.config.translator and self.origins.key(split, ENGLISH)):
            what = "test set" if split == "test" else split
            raise ParcError(
                f"the task {self.name!r} has no {what} in {language!r}."
                f"{suggest(language, self.origins.test_languages)} "
                f"Or add a file under its `{split}`, or an English one and a `translator`."
            )
        original = self.get(split, ENGLISH, sample)
        if sample:  # languages draw their samples apart, so that a mean over them rests on more rows
            original = self._renamed(original, {"for": canonical_code(language)})
        name = f"{split}-{language}" + paths.variant({"sample": sample})
        return replace(original, name=name, path=paths.translated(self.name, name), translated=True, original=original)

    def _renamed(self, rows: RowSet, axes: dict[str, object]) -> RowSet:
        name = rows.name + paths.variant(axes)
        return replace(rows, name=name, path=paths.rows(self.name, name))

    def _by_label(self, given: dict[str, str], key: str) -> dict[str, str]:
        for label in given:
            if label_key(label) not in map(label_key, self.classes):
                raise ParcError(f"tasks.{self.name}.{key}: there is no label {label!r}.{suggest(label, self.classes)}")
        return by_label(given, self.classes)
