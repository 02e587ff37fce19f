"""The jobs on one set, which all experiments share: prepare, translate, validate, gate and embed."""

from dataclasses import replace
from pathlib import Path

from parc.datasets import languages
from parc.datasets.catalog import PublicSet
from parc.datasets.languages import ENGLISH
from parc.errors import ParcError
from parc.workflow import paths
from parc.workflow.planning.project import Project
from parc.workflow.planning.sets import RowSet, TaskSets
from parc.workflow.planning.shards import shard_of
from parc.workflow.settings.retrieval import Embed
from parc.workflow.settings.sets import Gate, Labelling, Originals, Prepare, References, Translate, Validate
lazy from parc.translation.codes import translator_codes
lazy from parc.translation.folders import find_folder
lazy from parc.workflow.used_translations import revision_of


def prepare(project: Project, task: str, split: str, language: str, variant: str) -> Prepare:
    sets = project.sets(task)
    axes = paths.parse_variant(variant, "sample", "for", "as")
    origin = sets.origins.find(split, language)
    if origin is None:
        raise ParcError(f"the task {task!r} has no file for {split}-{language}. Add one under its `{split}`.")
    sets.get(split, language)  # a bad file is refused here
    sample = _sample(axes)
    is_labelled = split in ("pool", "test")
    settings = Prepare(
        split=split,
        labelling=sets.labelling if is_labelled else Labelling(),
        pair=sets.pair if is_labelled else True,
        as_is="as" in axes,
        sample=sample,
        salt=languages.canonical_code(axes.get("for", language)) if sample else "",
    )
    if isinstance(origin, PublicSet):
        mirrored = [str(path) for path in sets.origins.mirrored(origin)]
        return replace(settings, public=origin, mirror=project.config.mirror, files=mirrored)
    return replace(settings, file=origin, files=[origin.path])


def translate(project: Project, task: str, split: str, language: str, variant: str) -> Translate:
    rows = _row_set(project.sets(task), split, language, variant)
    translator = project.config.translator
    if rows.original is None or translator is None:
        raise ParcError(f"the task {task!r} has a file for {split}-{language}, so that is not translated.")
    codes = translator_codes(translator.service, ENGLISH, language, translator.codes)
    folder = find_folder(project.translations, translator.settings)
    return Translate(
        english=rows.original.path,
        task=task,
        language=language,
        codes=codes,
        translator=replace(translator.settings, url=None),
        identity=folder.identity,
        revision=revision_of(Path(rows.path), folder.store(codes)),
        translations=str(project.translations),
    )


def validate(project: Project, task: str, split: str, language: str, variant: str) -> Validate:
    sets = project.sets(task)
    rows = _row_set(sets, split, language, variant)
    if rows.original is None:
        rows = sets.as_is(split, language)
    references = _references(project, sets, split, language, rows)
    originals = None
    if sets.origins.key(split, ENGLISH) and (rows.translated or references):
        is_part = rows.original is not None and (bool(variant) or split == "pool")
        by_id = sets.origins.share_ids(split, language, ENGLISH)
        originals = Originals(sets.as_is(split, ENGLISH).path, by_id, whole=not is_part)
    return Validate(
        rows=rows.path,
        task=task,
        language=language,
        split=split,
        originals=originals,
        references=references,
        models=[references.retriever] if references else [],
    )


def gate(project: Project, task: str, split: str, language: str, variant: str) -> Gate:
    check = paths.validated(task, f"{split}-{language}{variant}")
    return Gate(check=check, thresholds=project.config.thresholds.given)


def embed(project: Project, task: str, split: str, language: str, variant: str, retriever: str, shard: str) -> Embed:
    sets = project.sets(task)
    rows = shard_of(sets, _row_set(sets, split, language, variant), int(shard))
    model = project.model_names.model_called(retriever)
    return Embed(rows=rows, retriever=model, models=[model])


def _references(project: Project, sets: TaskSets, split: str, language: str, rows: RowSet) -> References | None:
    human = sets.origins.key(split, f"{language}-human")
    machine = sets.origins.key(split, f"{language}-machine")
    if human is None:
        return None
    if not sets.origins.share_ids(split, machine or language, human):
        raise ParcError(
            f"tasks.{sets.name}: the ids of the {language} test set are not those of its references. "
            "Give a test set with the same ids, or remove the references."
        )
    compared = sets.get(split, machine) if machine else rows
    return References(compared.path, sets.get(split, human).path, project.config.validation_retriever)


def _row_set(sets: TaskSets, split: str, language: str, variant: str) -> RowSet:
    return sets.get(split, language, _sample(paths.parse_variant(variant, "sample")))


def _sample(axes: dict[str, str]) -> int | None:
    if "sample" not in axes:
        return None
    if not (axes["sample"].isdecimal() and int(axes["sample"])):
        raise ParcError(f"~sample-{axes['sample']} is not a number of rows.")
    return int(axes["sample"])
