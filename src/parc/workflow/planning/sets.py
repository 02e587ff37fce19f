"""A task's labels and patterns, and the tables of its pools and test sets."""

from dataclasses import dataclass, replace
from functools import cached_property

from parc.config.load import suggest
from parc.config.schema import Config, Pattern
from parc.datasets.catalog import PublicSet
from parc.datasets.label_sets import without_other
from parc.datasets.languages import ENGLISH, canonical_code
from parc.datasets.words.sentences import ENTITIES, WORD_KINDS
from parc.errors import ParcError
from parc.prompts.pattern import default_pattern, takes_pairs
from parc.tasks.multi_label import MultiLabel
from parc.tasks.settings import TaskSettings
from parc.text import by_label, label_key
from parc.workflow import paths
from parc.workflow.planning.origins import Origins
from parc.workflow.planning.user_files import Contents, Requirements, contents_of
from parc.workflow.planning.versions import Versions
from parc.workflow.settings.base import Shard, UserFile
from parc.workflow.settings.sets import Labelling
lazy from parc.datasets.dictionary_file import read_dictionary


@dataclass(frozen=True)
class RowSet:
    name: str  # as in test-sw~sample-200
    path: str
    rows: int  # at most
    labelled: bool
    translated: bool  # row by row, from the English set
    original: RowSet | None = None  # only for a set that we translate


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
        labels = list(self.task.labels) or self._labels_in_pool()
        other = self.task.other
        if self.task.kind == MultiLabel.kind:
            labels = without_other(labels, other)
        elif other is not None and label_key(other) not in map(label_key, labels):
            labels = [*labels, other]
        if len(labels) < (1 if self.task.kind == ENTITIES else 2):
            raise ParcError(f"tasks.{self.name}: list its `labels`, or give it a pool with two or more.")
        return sorted(labels)

    @property
    def other(self) -> str | None:
        """The class of the rows that fit none of the rest. A multi-label task has none, whatever it calls them."""
        if self.task.other is None:
            return None
        return next((label for label in self.classes if label_key(label) == label_key(self.task.other)), None)

    @property
    def labelling(self) -> Labelling:
        return Labelling(self.task.kind, self.classes, self.task.other)

    @property
    def on_words(self) -> bool:
        return self.task.kind in WORD_KINDS

    @cached_property
    def pair(self) -> bool:
        if self.on_words:
            return False
        if self.task.patterns:
            return takes_pairs(next(iter(self.task.patterns.values())).template)
        test = self.origins.first_test_set
        if isinstance(test, PublicSet):
            return test.reader == "xnli"
        return self.contents(test, Requirements(self.labelling)).pair

    @property
    def settings(self) -> TaskSettings:
        return TaskSettings(self.task.kind, self.classes, self.pair, self.other)

    @cached_property
    def patterns(self) -> dict[str, Pattern]:
        return self.task.patterns or {"p0": Pattern(template=default_pattern(self.pair))}

    def words(self, pattern: str) -> dict[str, str]:
        return self._by_label(self.task.labels | self.patterns[pattern].words, f"patterns.{pattern}.words")

    @property
    def descriptions(self) -> dict[str, str]:
        """The name of `other` is no description of it."""
        given = self.task.descriptions
        descriptions = self._by_label(given, "descriptions")
        if self.other is not None and label_key(self.other) not in map(label_key, given):
            del descriptions[self.other]
        return descriptions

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
        if self.on_words and not self.origins.key("pool", source):
            raise ParcError(f"a translation has no tags on its words. Give {self.name!r} a tagged pool in {source}.")
        origin = self.origins.find("pool", source) or self.origins.find("pool", ENGLISH)
        if isinstance(origin, UserFile):
            self.contents(origin, Requirements(self.labelling, self.pair, labelled=True))
        self._labelled_pools.add(source)

    def dictionary(self, language: str) -> UserFile:
        file = self.origins.find("dictionary", language)
        assert isinstance(file, UserFile)
        if file not in self._read_dictionaries:
            read_dictionary(file.path, file.encoding, file.sheet)  # a bad one stops the run before any job starts
            self._read_dictionaries.add(file)
        return file

    def contents(self, file: UserFile, required: Requirements) -> Contents:
        return contents_of(file, required, self.versions)

    def _labels_in_pool(self) -> list[str]:
        pool = self.origins.find("pool", self.origins.default_source or ENGLISH)
        if not isinstance(pool, UserFile):
            return []
        return self.contents(pool, Requirements(Labelling(self.task.kind, other=self.task.other))).labels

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
            contents = self.contents(origin, Requirements(self.labelling, self.pair, own_ids=split == "test"))
        translated = self.task.parallel and canonical_code(language) != ENGLISH
        return RowSet(name, path, contents.rows, contents.labelled, translated)

    def _translated(self, split: str, language: str, sample: int | None) -> RowSet:
        if not (self.config.translator and self.origins.key(split, ENGLISH)):
            what = "test set" if split == "test" else split
            raise ParcError(
                f"the task {self.name!r} has no {what} in {language!r}."
                f"{suggest(language, self.origins.test_languages)} "
                f"Or add a file under its `{split}`, or an English one and a `translator`."
            )
        if self.on_words and split == "test":
            raise ParcError(f"a translation has no tags on its words. Give {self.name!r} a test set in {language}.")
        original = self.get(split, ENGLISH, sample)
        if sample:  # languages draw their samples apart, so that a mean over them rests on more rows
            original = self._renamed(original, {"for": canonical_code(language)})
        name = f"{split}-{language}" + paths.variant({"sample": sample})
        return replace(original, name=name, path=paths.translated(self.name, name), translated=True, original=original)

    def _renamed(self, rows: RowSet, axes: dict[str, object]) -> RowSet:
        name = rows.name + paths.variant(axes)
        return replace(rows, name=name, path=paths.rows(self.name, name))

    def _by_label(self, given: dict[str, str], key: str) -> dict[str, str]:
        for label in without_other(given, self.task.other):
            if label_key(label) not in map(label_key, self.classes):
                raise ParcError(f"tasks.{self.name}.{key}: there is no label {label!r}.{suggest(label, self.classes)}")
        return by_label(given, self.classes)
