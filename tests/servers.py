"""A loopback HTTP server whose replies a test decides."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@contextmanager
def serving(reply):
    """`reply` takes a request's fields, and returns a status, a body and optionally headers."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            address = urlsplit(self.path)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            fields = dict(parse_qsl(f"{address.query}&{body}")) | {"path": address.path, "url": self.path, "body": body}
            fields |= {"headers": dict(self.headers), "method": self.command}
            requests.append(fields | {"time": time.time()})
            status, text, *headers = reply(fields)
            with suppress(OSError):  # the client may have given up
                self.send_response(status)
                for name, value in {"Content-Type": "text/html; charset=utf-8", **dict(*headers)}.items():
                    self.send_header(name, value)
                self.end_headers()
                if self.command != "HEAD":
                    self.wfile.write(text if isinstance(text, bytes) else text.encode())

        do_POST = do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        server.url, server.requests = f"http://127.0.0.1:{server.server_port}/", requests
        try:
            yield server
        finally:
            server.shutdown()


def page(text):
    return 200, f'<html><div class="result-container">{text}</div></html>'


def backwards(fields):
    """Google's page, for a language that is English backwards."""
    return page(fields["q"][::-1])


# Each service as its maker documents it. It translates into "<target's code>:<text>", and knows every code but `xx`.
KEY = "s3cret"


def as_json(status, content):
    return status, json.dumps(content, ensure_ascii=False), {"Content-Type": "application/json"}


def google(fields):
    return page(f"{fields['tl']}:{fields['q']}")


def mymemory_reply(text, status=200, **more):
    return as_json(200, {"responseData": {"translatedText": text}, "responseStatus": status, "matches": [], **more})


def mymemory(fields):
    target = fields["langpair"].split("|")[1]
    if target == "xx":
        return mymemory_reply("'XX' IS AN INVALID TARGET LANGUAGE . EXAMPLE: LANGPAIR=EN|IT", "403")
    return mymemory_reply(f"{target}:{fields['q']}")


def libre(fields):
    if (fields["method"], fields["path"]) != ("POST", "/translate"):
        return as_json(404, {"error": "Not Found"})
    if fields.get("api_key", KEY) != KEY:
        return as_json(403, {"error": "Invalid API key"})
    if fields["target"] == "xx":
        return as_json(400, {"error": "xx is not supported"})
    return as_json(200, {"translatedText": f"{fields['target']}:{fields['q']}"})


def deepl(fields):
    if (fields["method"], fields["path"]) != ("POST", "/v2/translate"):
        return as_json(404, {"message": "Not found"})
    if fields["headers"].get("Authorization") != f"DeepL-Auth-Key {KEY}":
        return as_json(403, {"message": "Forbidden"})
    body = json.loads(fields["body"])
    if body["target_lang"] == "XX":
        return as_json(400, {"message": "Value for 'target_lang' not supported."})
    (text,) = body["text"]
    translation = {"detected_source_language": "EN", "text": f"{body['target_lang']}:{text}"}
    return as_json(200, {"translations": [translation | {"billed_characters": len(text)}]})


def microsoft(fields):
    if fields["headers"].get("Ocp-Apim-Subscription-Key") != KEY:
        return as_json(401, {"error": {"code": 401000, "message": "Invalid credentials"}})
    if fields["method"] != "POST" or fields.get("api-version") != "3.0":
        return as_json(400, {"error": {"code": 400021, "message": "Invalid API version"}})
    if fields["to"] == "xx":
        return as_json(400, {"error": {"code": 400036, "message": "The target language is not valid."}})
    (item,) = json.loads(fields["body"])
    return as_json(200, [{"translations": [{"text": f"{fields['to']}:{item['text']}", "to": fields["to"]}]}])


def yandex(fields):
    if fields["method"] != "POST" or fields["headers"].get("Authorization") != f"Api-Key {KEY}":
        return as_json(401, {"code": 16, "message": "Unknown api key"})
    body = json.loads(fields["body"])
    if body["targetLanguageCode"] == "xx":
        return as_json(400, {"code": 3, "message": "unsupported target_language_code: xx"})
    return as_json(200, {"translations": [{"text": f"{body['targetLanguageCode']}:{text}"} for text in body["texts"]]})


SERVICES = {service.__name__: service for service in (google, mymemory, libre, deepl, microsoft, yandex)}
