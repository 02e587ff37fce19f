"""The HTTP calls under deep-translator, which by itself has no timeout, no pace and no notion of trying again."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import requests
from filelock import FileLock

from parc.errors import ParcError

LONGEST_WAIT = 300  # seconds


class Failure(Exception):
    """One text was not translated. The message never holds a URL or a reply, as either may hold the key."""


class Passing(Failure):
    """A failure that is worth another attempt."""


@dataclass(frozen=True)
class Pace:
    """A rate limit that holds across threads and jobs: a locked file says when the next request may start."""

    path: Path
    per_second: float

    def wait(self) -> None:
        time.sleep(max(0, self._book(0, 1 / self.per_second) - time.time()))

    def hold(self, seconds: float) -> None:
        self._book(min(seconds, LONGEST_WAIT), 0)

    def _book(self, delay: float, length: float) -> float:
        with FileLock(self.path.with_suffix(".lock")):
            booked = float(self.path.read_text("utf-8") or 0) if self.path.exists() else 0
            start = max(time.time() + delay, booked)
            self.path.write_text(repr(start + length), "utf-8")
        return start


@dataclass(frozen=True)
class Transport:
    """Stands in for the `requests` module inside one of deep-translator's."""

    service: str
    pace: Pace
    timeout: float
    exceptions = requests.exceptions

    def get(self, url: str, **options: Any) -> requests.Response:
        return self._send("GET", url, options)

    def post(self, url: str, **options: Any) -> requests.Response:
        return self._send("POST", url, options)

    def _send(self, verb: str, url: str, options: dict[str, Any]) -> requests.Response:
        self.pace.wait()
        try:
            response = requests.request(verb, url, timeout=self.timeout, **options)
        except requests.RequestException as error:
            raise Passing(type(error).__name__) from None
        status, wait = response.status_code, response.headers.get("Retry-After", "")
        if status in (401, 403, 456):
            raise ParcError(f"{self.service} refused the request (HTTP {status}). Check the key and its quota.")
        if status == 429 or status >= 500:
            if wait.isdigit():
                self.pace.hold(int(wait))
            raise Passing(f"HTTP {status}")
        if status >= 400:
            raise Failure(f"HTTP {status}")
        return response
