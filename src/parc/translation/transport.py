"""HTTP for all the services: one timeout, one rate limit, and one reading of a status."""

import re
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import requests
from filelock import FileLock

from parc.errors import ParcError

LONGEST_WAIT = 300  # seconds
QUOTA_NOTICE = "MYMEMORY WARNING"
UNKNOWN_LANGUAGE = re.compile(r"language|(?:source|target)_lang|is not supported|not available as a target", re.I)


class TranslationError(Exception):
    """One text was not translated. The message never holds a URL or a reply, as either may hold the key."""


class TransientError(TranslationError):
    """A failure that is worth another attempt."""


def quota_error(service: str) -> ParcError:
    return ParcError(
        f"The quota at {service} is used up. What it translated is kept. Run again when the quota is renewed."
    )


def language_error(service: str) -> ParcError:
    return ParcError(
        f"{service} does not accept the language's code. If it has the language, give its own code under the "
        "translator's `codes`. If not, choose another translator."
    )


@dataclass(frozen=True)
class RateLimiter:
    """It holds across threads and jobs: a locked file says when the next request may start."""

    path: Path
    per_second: float

    def wait(self) -> None:
        start = self._reserve(delay=0, duration=1 / self.per_second)
        time.sleep(max(0, start - time.time()))

    def pause(self, seconds: float) -> None:
        self._reserve(delay=min(seconds, LONGEST_WAIT), duration=0)

    def _reserve(self, delay: float, duration: float) -> float:
        with FileLock(self.path.with_suffix(".lock")):
            start = time.time() + delay
            if self.path.exists():
                start = max(start, float(self.path.read_text("utf-8") or 0))
            self.path.write_text(repr(start + duration), "utf-8")
        return start


@dataclass(frozen=True)
class Transport:
    """Returns only a successful response. A failure that every text would meet is a ParcError."""

    service: str
    limiter: RateLimiter
    timeout: float

    def get(self, url: str, **options: Any) -> requests.Response:
        return self.request("GET", url, **options)

    def post(self, url: str, **options: Any) -> requests.Response:
        return self.request("POST", url, **options)

    def request(self, method: str, url: str, **options: Any) -> requests.Response:
        try:
            response = requests.request(method, url, timeout=self.timeout, **options)
        except requests.RequestException as error:
            raise TransientError(type(error).__name__) from None
        if response.ok:
            return response
        failure = self._error_for(response.status_code, response.text)
        retry_after = response.headers.get("Retry-After", "")
        if isinstance(failure, TransientError) and retry_after.isdigit():
            self.limiter.pause(int(retry_after))
        raise failure

    def _error_for(self, status: int, body: str) -> Exception:
        if status == 456 or QUOTA_NOTICE in body:
            return quota_error(self.service)
        if status in (401, 403, 404, 405, 410):
            return self._refusal(status)
        if status in (408, 429) or status >= 500:
            return TransientError(f"HTTP {status}")
        if status == 400 and body.startswith("{") and UNKNOWN_LANGUAGE.search(body):
            return language_error(self.service)
        return TranslationError(f"HTTP {status}")

    def _refusal(self, status: int) -> ParcError:
        if self.service == "google":
            return ParcError(
                f"Google's translation page is not available (HTTP {status}). Choose another `service` (deepl, "
                "microsoft, yandex, mymemory, or libre on your own server), or a local `model` such as NLLB."
            )
        if status in (401, 403):
            return ParcError(f"{self.service} refused the request (HTTP {status}). Check the key and its quota.")
        return ParcError(f"{self.service} has no API at that address (HTTP {status}). Check the translator's `url`.")
