"""Which translator is used, and how."""

from dataclasses import dataclass, field

URL_VARIABLE = "PARC_TRANSLATOR_URL"  # how the url reaches a job, so that no file under results/ holds it


@dataclass(frozen=True, kw_only=True)
class TranslatorSettings:
    """Either `service` or `model` is set."""

    service: str | None = None
    model: str | None = None
    url: str | None = field(default=None, repr=False)  # it may hold credentials
    requests_per_second: float = 4
    timeout: float = 20
    attempts: int = 6
    backoff: float = 2
