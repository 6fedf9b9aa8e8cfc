"""A URL that is posted to, and what its answers mean."""

import base64
import logging
import re
import ssl
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

import httpx

from agent.connectors.contract import TIMEOUT_SECONDS
from agent.errors import AgentError, Misfit, Unavailable

logging.getLogger("httpx").setLevel(logging.WARNING)  # it would log each URL whole

_WORTH_A_RETRY = (408, 429)
# These statuses blame the sender or the URL, and no event.
_CURES = {
    401: "Check the credentials",
    403: "Check the credentials",
    404: "Check the URL",
    407: "Check the proxy's credentials",
}
_ANSWER_SECONDS = 6 * TIMEOUT_SECONDS  # to give up early would send again what may have arrived
_LONGEST_WAIT = 3600  # seconds
_QUOTED = 200  # characters of an answer
_SHORTEST_SECRET = 6  # characters; a shorter part of a URL is a word such as "api"
_HEADER_NAME, _HEADER_VALUE = re.compile(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+"), re.compile(r"[\t -~]*")


class Endpoint:
    """Any part of the URL but its host may be a secret, and so may a header."""

    def __init__(self, url: str, shown: str, headers: Mapping[str, str], ca_file: str | None = None) -> None:
        self.shown = shown
        _check_headers(shown, headers)
        try:
            self._url = httpx.URL(url)
            self._verify = ssl.create_default_context(cafile=ca_file) if ca_file else True
        except httpx.InvalidURL:
            raise AgentError(f"{shown}: it is no valid URL.") from None
        except OSError as error:
            raise AgentError(f"{shown}: ca cannot be read: {error.strerror}.") from None
        if not self._url.host or not 0 < (self._url.port or 1) < 1 << 16:
            raise AgentError(f"{shown}: the URL needs a host, and any port must be below 65536.")
        self._headers = {name: value.strip() for name, value in headers.items()}
        self._client: httpx.Client | None = None
        self._not_before, self._last_problem = 0.0, ""

    def post(self, body: bytes, content_type: str) -> bytes:
        """Gives the answer's body. Raises `Misfit` if the body is to blame, and otherwise `Unavailable`."""
        if time.monotonic() < self._not_before:
            raise Unavailable(self._last_problem)
        if self._client is None:
            timeout = httpx.Timeout(TIMEOUT_SECONDS, read=_ANSWER_SECONDS)
            self._client = httpx.Client(timeout=timeout, verify=self._verify, follow_redirects=False)
        headers = httpx.Headers({"Content-Type": content_type, "User-Agent": "scrutinizer-agent"})
        headers.update(self._headers)
        try:
            with self._client.stream("POST", self._url, content=body, headers=headers) as answer:
                content = _body_of(answer)
        except httpx.HTTPError as error:
            raise Unavailable(
                f"{self.shown}: {self._without_secrets(str(error) or type(error).__name__)}."
            ) from None
        if not answer.is_success:
            raise self._refusal(answer, content)
        return content

    def _refusal(self, answer: httpx.Response, content: bytes) -> Misfit | Unavailable:
        status = answer.status_code
        said = f"{self.shown} answers {status} {httpx.codes.get_reason_phrase(status)}".rstrip()
        if answer.is_client_error and status not in (*_WORTH_A_RETRY, *_CURES):
            text = self._without_secrets(content.decode(errors="replace"))[:_QUOTED]
            return Misfit(f"{said}: {text}" if text else said, said)
        cure = "No redirect is followed, so give the final URL" if status < 400 else _CURES.get(status)
        self._last_problem = f"{said}. {cure}." if cure else f"{said}."
        self._not_before = time.monotonic() + _seconds_in(answer.headers.get("Retry-After", ""))
        return Unavailable(self._last_problem)

    def _without_secrets(self, text: str) -> str:
        for secret in sorted(filter(None, self._secrets()), key=len, reverse=True):
            text = text.replace(secret, "***")
        return " ".join(text.split()).rstrip(".")

    def _secrets(self) -> Iterable[str]:
        url = self._url
        parts = [*re.split("[/?&=]", url.raw_path.decode()), *url.path.split("/"), *url.params.values()]
        words = " ".join(self._headers.values()).split()
        login = base64.b64encode(f"{url.username}:{url.password}".encode()).decode() if url.userinfo else ""
        return [url.password, login, *(each for each in [*parts, *words] if len(each) >= _SHORTEST_SECRET)]

    def close(self) -> None:
        if self._client:
            self._client.close()
        self._client = None


def _check_headers(shown: str, headers: Mapping[str, str]) -> None:
    for name, value in headers.items():
        if not _HEADER_NAME.fullmatch(name):
            raise AgentError(
                f"{shown}: a header's name has a blank, a colon or another character that it cannot."
            )
        if not _HEADER_VALUE.fullmatch(value):
            raise AgentError(
                f"{shown}: the header {name} has a line break, or another character that it cannot."
            )
        if name.lower() in ("content-length", "transfer-encoding"):
            raise AgentError(f"{shown}: the agent sets {name} itself.")


def _body_of(answer: httpx.Response) -> bytes:
    """An answer's status counts, even if its body is damaged."""
    try:
        return answer.read()
    except httpx.HTTPError:
        return b""


def _seconds_in(retry_after: str) -> float:
    """The header holds a number of seconds, or a date."""
    with suppress(ValueError, OverflowError):
        if retry_after.isdigit():
            return min(int(retry_after), _LONGEST_WAIT)
        return min(parsedate_to_datetime(retry_after).timestamp() - time.time(), _LONGEST_WAIT)
    return 0
