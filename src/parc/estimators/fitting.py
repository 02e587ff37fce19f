"""From what a user gave and chose to a fit. All is checked first, and the slow part waits until it is called for."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from parc.datasets import languages
from parc.estimators.data import GivenData, check_data, without_unusable_rows
from parc.estimators.fitted import FittedMethod
from parc.estimators.settings import Spelling, params_for, set_prefix, warn_of_unused_prefix
from parc.methods.base import Method
from parc.models.engine import Engine


def prepared_fit(
    method: Method[Any],
    given: GivenData,
    settings: Mapping[str, Any],
    engine: Engine,
    *,
    prefix: str | None,
    language: str | None,
    spelt: Spelling,
) -> Callable[[], FittedMethod]:
    task = given.scheme.task(given.pair)
    params = params_for(method, task, settings, given.data, spelt)
    needs = method.needs(params)
    data = without_unusable_rows(given.data, needs)
    warn_of_unused_prefix(method, params, prefix, spelt)
    check_data(method, task, data, params, spelt)
    set_prefix(engine, needs, prefix)
    code = languages.require(language).code if language else None

    def fit() -> FittedMethod:
        fitted = FittedMethod.fit(method, task, data, params, engine)
        return replace(fitted, other=given.scheme.other, language=code, answered=given.answered)

    return fit
