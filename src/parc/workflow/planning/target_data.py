"""What a cell's method is given in the cell's own language."""

from dataclasses import replace

from parc.datasets.languages import ENGLISH, canonical_code
from parc.errors import ParcError
from parc.methods.adaptation.params import AdaptationParams
from parc.methods.core import check_adaptable
from parc.workflow.planning.bitexts import find_bitext
from parc.workflow.planning.project import Project
from parc.workflow.planning.series import Series
from parc.workflow.planning.sets import TaskSets
from parc.workflow.settings.predictions import TargetData


def target_data_of(project: Project, series: Series, language: str) -> TargetData | None:
    """A language that has no dictionary, or no bitext, goes without. None if that leaves it nothing."""
    params = series.params
    if not isinstance(params, AdaptationParams):
        return None
    sets = project.sets(series.task)
    source = series.source or ENGLISH
    is_foreign = canonical_code(language) != canonical_code(source)
    dictionaries = dictionaries_of(sets, language) if params.uses_dictionary else TargetData()
    data = replace(
        dictionaries,
        bitext=find_bitext(project, series.task, language, source) if params.uses_bitext and is_foreign else None,
        labelled=_labelled_rows(sets, language, params.shots) if params.shots else None,
    )
    if data == TargetData():
        return None
    check_adaptable(series.method, sets.pair)
    return data


def dictionaries_of(sets: TaskSets, language: str) -> TargetData:
    """The public one and the task's own, as far as there are any."""
    return TargetData(
        public_dictionary=sets.get("gatitos", language).path if sets.origins.find("gatitos", language) else None,
        dictionary=sets.dictionary(language) if sets.origins.find("dictionary", language) else None,
    )


def _labelled_rows(sets: TaskSets, language: str, shots: int) -> str:
    if not sets.origins.has_pool(language):
        raise ParcError(f"`shots` needs labelled rows in {language}. Add them under the `pool` of {sets.name!r}.")
    sets.require_labels(language)
    pool = sets.get("pool", language)
    if pool.rows < shots:
        raise ParcError(f"the {language} pool of {sets.name!r} has {pool.rows:,} rows, too few for {shots:,} shots.")
    return pool.path
