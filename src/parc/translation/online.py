"""Translation by an online service: a few texts at a time, split to fit, and tried again after a transient error."""

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from urllib.parse import quote

from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from parc.errors import ParcError
from parc.splitting import split
from parc.translation.services import SERVICES, Connection
from parc.translation.settings import TranslatorSettings
from parc.translation.store import Outcome, is_error_notice
from parc.translation.transport import LONGEST_WAIT, RateLimiter, TransientError, TranslationError, Transport

WORKERS = 4
MAX_FAILURES = 10  # texts in a row that used up their attempts
ERROR_PAGE = re.compile(
    r"Error \d{3} \(|That.s an error|Server Error|<(?:!doctype|html)|unusual traffic|LIMIT EXCEEDED", re.I
)


class OnlineTranslator:
    def __init__(self, settings: TranslatorSettings, codes: Sequence[str], folder: Path) -> None:
        self.name = str(settings.service)
        self.service = SERVICES[self.name]
        self.limiter = RateLimiter(folder / ".pace", settings.requests_per_second)
        self.connection = Connection(Transport(self.name, self.limiter, settings.timeout), settings.url, *codes)
        self.retrying = Retrying(
            retry=retry_if_exception_type(TransientError),
            stop=stop_after_attempt(settings.attempts),
            wait=wait_exponential(settings.backoff, max=LONGEST_WAIT),
            reraise=True,
        )
        self.fatal_error: ParcError | None = None  # once it is set, no thread sends another request

    def __call__(self, texts: list[str]) -> Iterator[Outcome]:
        workers = ThreadPoolExecutor(WORKERS)
        failures = 0
        try:
            sources = {workers.submit(self._translate_text, text): text for text in texts}
            for future in as_completed(sources):
                try:
                    yield Outcome(sources[future], future.result())
                    failures = 0
                except TranslationError as error:
                    yield Outcome(sources[future], None, str(error))
                    failures = failures + 1 if isinstance(error, TransientError) else 0
                    if failures == MAX_FAILURES:
                        self.fatal_error = self._service_down(error)
                except ParcError:
                    continue  # the replies still on their way are paid for, and so are kept
        finally:
            workers.shutdown(cancel_futures=True)
        if self.fatal_error:
            raise self.fatal_error

    def _translate_text(self, text: str) -> str:
        pieces = split(text, self.service.limit, lambda piece: len(quote(piece)))
        return " ".join(self.retrying.copy()(self._translate_piece, piece) for piece in pieces)

    def _translate_piece(self, text: str) -> str:
        if not any(letter.isalnum() for letter in text):  # Google's client answers None when such a text is echoed
            return text
        reply = self._request(text)
        if not isinstance(reply, str) or not reply.strip():
            raise TranslationError("empty reply")
        if is_error_notice(text, reply) or (ERROR_PAGE.search(reply) and not ERROR_PAGE.search(text)):
            raise TransientError("error page")
        return reply.strip()

    def _request(self, text: str) -> str | None:
        if not self.fatal_error:
            self.limiter.wait()
        if self.fatal_error:  # it may have come during the wait
            raise ParcError(str(self.fatal_error))
        try:
            return self.service.translate(self.connection, text)
        except ParcError as error:
            self.fatal_error = error
            raise
        except TranslationError:
            raise
        except Exception as error:  # a reply of the wrong shape can raise anything, and the message may quote the key
            raise TransientError(type(error).__name__) from None

    def _service_down(self, error: TranslationError) -> ParcError:
        return ParcError(
            f"{self.name} failed on {MAX_FAILURES} texts in a row ({error}). What it translated is kept. "
            "Run again later, lower the translator's `requests_per_second`, or choose another translator."
        )
