"""The online services. Each is a function that translates one text with one request."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

lazy import deep_translator.google
lazy from deepl import DeepLClient, DeepLException, TextResult

from parc.errors import ParcError
from parc.translation.store import is_error_notice
from parc.translation.transport import (
    QUOTA_NOTICE,
    TransientError,
    TranslationError,
    Transport,
    language_error,
    quota_error,
)


@dataclass(frozen=True)
class Connection:
    transport: Transport
    url: str | None
    source: str  # the service's own codes
    target: str


def google(connection: Connection, text: str) -> str | None:
    # The client has no timeout and no way to take a session.
    deep_translator.google.requests = connection.transport
    # It keeps the text on itself, so threads cannot share one. Its constructor refuses codes that Google has.
    client = deep_translator.google.GoogleTranslator()
    client.source = connection.source
    client.target = connection.target
    if connection.url:
        client._base_url = connection.url
    return client.translate(text)


def mymemory(connection: Connection, text: str) -> str | None:
    url = connection.url or "https://api.mymemory.translated.net/get"
    parameters = {"q": text, "langpair": f"{connection.source}|{connection.target}"}
    reply = connection.transport.get(url, params=parameters).json()
    # Its errors come with HTTP 200, a status that may be a string, and a notice in the translation's place.
    status = int(reply.get("responseStatus", 200))
    translation = (reply.get("responseData") or {}).get("translatedText") or ""
    if status == 200 and not reply.get("quotaFinished") and not is_error_notice(text, translation):
        return translation
    notice = f"{translation} {reply.get('responseDetails')}"
    if reply.get("quotaFinished") or QUOTA_NOTICE in notice:
        raise quota_error("mymemory")
    if "LANGUAGE" in notice:
        raise language_error("mymemory")
    if status == 429 or status >= 500:
        raise TransientError(f"status {status}")
    raise TranslationError(f"error notice, status {status}")


def libre(connection: Connection, text: str) -> str | None:
    form = {"q": text, "source": connection.source, "target": connection.target, "format": "text"}
    if key := _environment("LIBRE_API_KEY"):  # a server of one's own may need none
        form["api_key"] = key
    url = f"{str(connection.url).rstrip('/')}/translate"
    return connection.transport.post(url, data=form).json()["translatedText"]


def deepl(connection: Connection, text: str) -> str | None:
    url = None
    if connection.url:
        url = connection.url.rstrip("/").removesuffix("/v2") + "/"  # the client adds the version
    client = DeepLClient(_key("deepl"), server_url=url)
    client._client = _DeepLTransport(connection.transport)  # type: ignore[assignment]
    try:
        result = client.translate_text(text, source_lang=connection.source, target_lang=connection.target)
    except DeepLException:  # the transport raises for every reply, which leaves the client's check of the codes
        raise language_error("deepl") from None
    assert isinstance(result, TextResult)
    return result.text


@dataclass(frozen=True)
class _DeepLTransport:
    """Takes the place of the DeepL client's HTTP layer, whose settings are global and which ignores Retry-After."""

    transport: Transport

    def request_with_backoff(self, method: str, url: str, **options: Any) -> tuple[int, str]:
        response = self.transport.request(method, url, **options)
        return response.status_code, response.content.decode()

    def close(self) -> None:
        pass


def microsoft(connection: Connection, text: str) -> str | None:
    url = connection.url or "https://api.cognitive.microsofttranslator.com/translate"
    parameters = {"from": connection.source, "to": connection.target}
    if "api-version=" not in url:
        parameters["api-version"] = "3.0"
    headers = {"Ocp-Apim-Subscription-Key": _key("microsoft")}
    if region := _environment("MICROSOFT_REGION"):
        headers["Ocp-Apim-Subscription-Region"] = region
    reply = connection.transport.post(url, params=parameters, headers=headers, json=[{"text": text}]).json()
    return reply[0]["translations"][0]["text"]


def yandex(connection: Connection, text: str) -> str | None:
    url = connection.url or "https://translate.api.cloud.yandex.net/translate/v2/translate"
    headers = {"Authorization": f"Api-Key {_key('yandex')}"}
    body = {"sourceLanguageCode": connection.source, "targetLanguageCode": connection.target, "texts": [text]}
    reply = connection.transport.post(url, headers=headers, json=body).json()
    return reply["translations"][0].get("text")


def _environment(variable: str) -> str:
    return os.environ.get(variable, "").strip()


def _key(service: str) -> str:
    variable = f"{service.upper()}_API_KEY"
    key = _environment(variable)
    if not key:
        raise ParcError(f"The service {service} needs a key. Put it in the environment as {variable}.")
    return key


@dataclass(frozen=True)
class Service:
    translate: Callable[[Connection, str], str | None]
    limit: int = 4000  # characters once URL-encoded, as the text may travel in the URL


SERVICES = {
    "google": Service(google),
    "mymemory": Service(mymemory, limit=490),
    "libre": Service(libre),
    "deepl": Service(deepl),
    "microsoft": Service(microsoft),
    "yandex": Service(yandex),
}
