"""JSON over HTTP, with time-outs and retries, and a key that goes to the named server and nowhere else."""

import json
import os
import random
import re
import ssl
import threading
import time
import urllib.request
from email.utils import mktime_tz, parsedate_tz
from http.client import HTTPException, HTTPResponse
from typing import Any
from urllib.error import HTTPError, URLError
from urllib.parse import urlsplit

from earlytok.errors import Error, refusal

DEFAULT_KEY_VARIABLE = "EARLYTOK_API_KEY"
PASSING_STATUSES = (408, 429, 500, 502, 503, 504, 529)
FIRST_WAIT, LONGEST_WAIT, LONGEST_ASKED_WAIT = 0.5, 60.0, 3600.0
MOST_ANSWER_BYTES, MOST_ERROR_BYTES = 1 << 30, 1 << 16
OTHER_SERVER = "use a server that scores prompts, such as vLLM or SGLang, or name the model's files"
RESUME = "give the same command again to go on"


class NotFound(Error):
    """The server has no such path or model."""


class _Passing(Exception):
    """A failure that may be gone at the next try. wait is what the server asked for, in seconds."""

    def __init__(self, cause: str, wait: float | None = None) -> None:
        super().__init__(cause)
        self.wait = wait


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """urllib would send the key on to wherever a redirect points."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


def base_url(url: str) -> str:
    """The root of the API, from a server's address with or without /v1 or /v1/completions."""
    try:
        parts = urlsplit(url)
        is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_address = False
    # These messages leave the address out, because it may hold a secret.
    if not is_address or not re.fullmatch(r"[!-~]+", url):
        raise refusal("the server's address is not an HTTP URL", "write it as http://HOST:PORT")
    if "@" in parts.netloc or parts.query or parts.fragment:
        remedy = f"leave that out, and put the key in {DEFAULT_KEY_VARIABLE}"
        raise refusal("the server's address has a user, a password or a query", remedy)
    path = parts.path.rstrip("/").removesuffix("/completions")
    return f"{parts.scheme}://{parts.netloc}{path or '/v1'}"


def _read_key(variable: str | None) -> str:
    key = os.environ.get(variable or DEFAULT_KEY_VARIABLE, "").strip()
    # Neither message names the variable, in case the key itself was given in its place.
    if variable is not None and not key:
        raise refusal("the variable that key_env= names is not set", "export the key under that name")
    if not re.fullmatch(r"[!-~]*", key):
        raise refusal("the key has a space or a character that HTTP does not allow", "export it again")
    return key


class Transport:
    """Threads may share one. When the server asks one of them to wait, all do."""

    def __init__(self, url: str, key_variable: str | None, timeout: float, retries: int) -> None:
        self.url = base_url(url)
        self._key = _read_key(key_variable)
        self._timeout, self._retries = timeout, retries
        self._has_answered = False
        self._paused_until = 0.0
        self._lock = threading.Lock()
        is_local = urlsplit(self.url).hostname in ("localhost", "127.0.0.1", "::1")
        proxies = urllib.request.ProxyHandler({} if is_local else None)
        self._opener = urllib.request.build_opener(_NoRedirects, proxies)

    def call(self, path: str, body: object = None, stop: threading.Event | None = None) -> Any:
        """The answer to a GET, or to a POST of body. It gives up with None once stop is set."""
        stop = stop or threading.Event()
        for attempt in range(self._retries + 1):
            while (pause := self._paused_until - time.monotonic()) > 0 and not stop.is_set():
                stop.wait(pause)
            if stop.is_set():
                return None
            try:
                return self._once(path, body)
            except _Passing as failure:
                cause = str(failure)
                if attempt < self._retries:
                    self._back_off(failure, attempt, stop)
        raise self.refusal(
            f"{cause}, at the last of {self._retries + 1} tries", f"see to the server, and {RESUME}"
        )

    def refusal(self, cause: str, remedy: str) -> Error:
        return refusal(self._hidden(cause), self._hidden(remedy), file=self.url)

    def _hidden(self, text: str) -> str:
        """Some servers repeat a request's headers in their errors."""
        return text.replace(self._key, "[key]") if self._key else text

    def _back_off(self, failure: _Passing, attempt: int, stop: threading.Event) -> None:
        if failure.wait is not None:
            if failure.wait > LONGEST_ASKED_WAIT:
                raise self.refusal(
                    f"the server asks for a wait of {failure.wait:.0f} s", f"after it, {RESUME}"
                )
            with self._lock:
                self._paused_until = max(self._paused_until, time.monotonic() + failure.wait)
        # The random part keeps threads that failed together from coming back together.
        stop.wait(
            min(LONGEST_WAIT, FIRST_WAIT * 2 ** min(attempt, 16)) * random.SystemRandom().uniform(0.5, 1)
        )

    def _once(self, path: str, body: object) -> Any:
        headers = {"Content-Type": "application/json", "User-Agent": "earlytok"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        data = None if body is None else json.dumps(body).encode()
        deadline = time.monotonic() + self._timeout
        try:
            request = urllib.request.Request(self.url + path, data, headers)
            with self._opener.open(request, timeout=self._timeout) as response:
                self._has_answered = True
                answer = _read_until(response, deadline)
        except HTTPError as error:
            self._has_answered = True
            with error:
                raise self._status_failure(error) from None
        except (OSError, HTTPException) as error:
            raise self._connection_failure(error.reason if isinstance(error, URLError) else error) from None
        try:
            return json.loads(answer)
        except (ValueError, RecursionError):
            raise self.refusal("the answer is not JSON", "give the address of an OpenAI-style API") from None

    def _connection_failure(self, reason: object) -> Exception:
        if isinstance(reason, TimeoutError):
            return _Passing(f"there was no answer within timeout={self._timeout:g} seconds")
        # A server that has never answered is more likely misnamed than restarting.
        if not self._has_answered or isinstance(reason, ssl.SSLCertVerificationError):
            return self.refusal(f"cannot reach the server ({reason})", "check its address, and that it runs")
        return _Passing(f"the connection failed ({reason})")

    def _status_failure(self, error: HTTPError) -> Exception:
        if error.code in (401, 403):
            cause = "the server refused the key" if self._key else "the server wants a key"
            return self.refusal(cause, f"put it in {DEFAULT_KEY_VARIABLE}, or name a variable with key_env=")
        if 300 <= error.code < 400:
            target = error.headers.get("Location", "").partition("?")[0]
            return self.refusal(
                f"the server redirects to {target!r}", "if you trust that address, give it instead"
            )
        cause = f"the server answered {error.code}: {self._hidden(_message(error))[:300]}"
        # llama.cpp's server turns `echo` down with a 500, which no retry will mend.
        if re.search(r"\becho\b", cause):
            return self.refusal(cause, OTHER_SERVER)
        if error.code in PASSING_STATUSES:
            return _Passing(cause, _seconds(error.headers.get("Retry-After", "")))
        failure = self.refusal(
            cause, "check the model's name and the window, and that the server takes token ids"
        )
        return (
            NotFound(str(failure), self.url, "", failure.cause, failure.remedy)
            if error.code == 404
            else failure
        )


def _read_until(response: HTTPResponse, deadline: float) -> bytearray:
    """A socket's time-out alone would let a server that trickles hold a run for ever."""
    answer = bytearray()
    while len(answer) < MOST_ANSWER_BYTES and (part := response.read1(1 << 20)):
        answer += part
        if time.monotonic() > deadline:
            raise TimeoutError
    if response.length:
        raise HTTPException("the answer was cut short")
    return answer


def _message(error: HTTPError) -> str:
    """vLLM nests its message in `error`, and SGLang has it at the top."""
    text = str(error.reason)
    try:
        text = error.read(MOST_ERROR_BYTES).decode(errors="replace") or text
        fields = json.loads(text)
        text = str(fields.get("error", fields)["message"])
    except (OSError, HTTPException, ValueError, RecursionError, AttributeError, KeyError, TypeError):
        pass
    return " ".join(text.split())


def _seconds(retry_after: str) -> float | None:
    """The header holds seconds or a date."""
    if re.fullmatch(r"\s*[0-9]+(\.[0-9]+)?\s*", retry_after):
        return float(retry_after)
    date = parsedate_tz(retry_after)
    return None if date is None or date[0] > 9999 else mktime_tz(date) - time.time()
