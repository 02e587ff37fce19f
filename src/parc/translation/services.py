"""Online translators, through deep-translator."""

import importlib
import os
import re
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from parc.errors import ParcError
from parc.translation.splitting import split
from parc.translation.store import Outcome
from parc.translation.transport import LONGEST_WAIT, Failure, Pace, Passing, Transport

WORKERS = 4
GIVE_UP = 10  # texts in a row that used up their attempts
ERROR_PAGE = re.compile(
    r"Error \d{3} \(|That.s an error|Server Error|<(?:!doctype|html)|unusual traffic|MYMEMORY WARNING|LIMIT EXCEEDED",
    re.I,
)


@dataclass(frozen=True)
class Service:
    client: str
    key: str | None = None  # the environment variable that holds it
    limit: int = 4000  # characters once URL-encoded, as the text travels in the URL
    listed: str = "de"  # a language that the client's own list has


SERVICES = {
    "google": Service("GoogleTranslator"),
    "mymemory": Service("MyMemoryTranslator", limit=490, listed="de-DE"),
    "libre": Service("LibreTranslator", "LIBRE_API_KEY"),
    "deepl": Service("DeeplTranslator", "DEEPL_API_KEY"),
    "microsoft": Service("MicrosoftTranslator", "MICROSOFT_API_KEY"),
    "yandex": Service("YandexTranslator", "YANDEX_API_KEY"),
}


class OnlineTranslator:
    def __init__(self, settings: dict[str, Any], codes: Sequence[str], folder: Path) -> None:
        self.name, self.url, self.codes = settings["service"], settings["url"], codes
        self.service = SERVICES[self.name]
        self.module: Any = importlib.import_module(f"deep_translator.{self.name}")
        pace = Pace(folder / ".pace", settings["requests_per_second"])
        self.module.__dict__["requests"] = Transport(self.name, pace, settings["timeout"])
        self.retrying = Retrying(
            retry=retry_if_exception_type(Passing),
            stop=stop_after_attempt(settings["attempts"]),
            wait=wait_exponential(settings["backoff"], max=LONGEST_WAIT),
            reraise=True,
        )
        self.clients = threading.local()  # a client keeps the text on itself, so threads cannot share one

    def __call__(self, texts: list[str]) -> Iterator[Outcome]:
        workers, exhausted = ThreadPoolExecutor(WORKERS), 0
        try:
            for future in as_completed([workers.submit(self._outcome, text) for text in texts]):
                outcome, passing = future.result()
                yield outcome
                if (exhausted := exhausted + 1 if passing else 0) >= GIVE_UP:
                    raise ParcError(
                        f"{self.name} failed on {GIVE_UP} texts in a row ({outcome.error}). "
                        "What it translated is kept. Run again later, or lower the translator's `requests_per_second`."
                    )
        finally:
            workers.shutdown(cancel_futures=True)

    def _outcome(self, text: str) -> tuple[Outcome, bool]:
        try:
            pieces = split(text, self.service.limit, lambda piece: len(quote(piece)))
            return Outcome(text, " ".join(self.retrying.copy()(self._translate, piece) for piece in pieces)), False
        except Failure as failure:
            return Outcome(text, None, str(failure)), isinstance(failure, Passing)

    def _translate(self, text: str) -> str:
        if not any(letter.isalnum() for letter in text):  # Google's client answers None when such a text is echoed
            return text
        try:
            reply = self._client().translate(text)
        except (Failure, ParcError):
            raise
        except Exception as error:  # the library's errors share no base class, and some quote the key
            raise Passing(type(error).__name__) from None
        reply = " ".join(reply) if isinstance(reply, list) else reply  # Yandex answers with a list
        if not isinstance(reply, str) or not reply.strip():
            raise Failure("empty reply")
        if ERROR_PAGE.search(reply) and not ERROR_PAGE.search(text):
            raise Passing("error page")
        return reply.strip()

    def _client(self) -> Any:
        if not hasattr(self.clients, "client"):
            # The library's language lists lack languages that the services have, so the real codes are set afterwards.
            client = getattr(self.module, self.service.client)(
                source="auto", target=self.service.listed, **self._credentials()
            )
            client.source, client.target = self.codes
            if self.url:
                client._base_url = self.url.rstrip("/") + "/" if self.name in ("libre", "deepl") else self.url
            self.clients.client = client
        return self.clients.client

    def _credentials(self) -> dict[str, Any]:
        if not self.service.key:
            return {}
        # A self-hosted LibreTranslate may need no key, but the client insists on one.
        if not (key := os.environ.get(self.service.key, "none" if self.name == "libre" else "")):
            raise ParcError(f"The service {self.name} needs a key. Put it in the environment as {self.service.key}.")
        if self.name == "deepl":
            return {"api_key": key, "use_free_api": key.endswith(":fx")}
        return {"api_key": key} | ({"region": os.environ.get("MICROSOFT_REGION")} if self.name == "microsoft" else {})
