"""The URLs that name brokers and databases. Their passwords are never shown."""

import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from urllib.parse import quote, unquote, urlsplit

from agent.errors import AgentError, did_you_mean

_SCHEME = r"[A-Za-z][A-Za-z0-9+]+://"
_USUAL_STORES = (
    "file",
    "http",
    "https",
    "s3",
    "s3a",
    "gs",
    "gcs",
    "az",
    "abfs",
    "abfss",
    "hdfs",
    "ftp",
    "sftp",
)
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_SECRET_OPTION = re.compile("(?i)password|secret|passphrase|token|pem")
_IN_A_LOGIN = re.compile(r"([A-Za-z]:/++[^\s:/@]*+:)(?:(\S*)@|\S*+)")
_BEFORE_OPTIONS = re.compile(r"\?(?=[^/]*(?:=|$))")
_IN_AN_OPTION = re.compile(r"((?:password|secret)=)[^\s&]*")


def is_url(name: str) -> bool:
    return re.match(_SCHEME, name) is not None


def is_a_path(name: str) -> bool:
    return not is_url(name) or name.startswith("file://")


def names_files(scheme: str) -> bool:
    """Whether the scheme's URLs are files to read, as on the web or in an object store."""
    if scheme in _USUAL_STORES:
        return True
    try:
        from fsspec import available_protocols
    except ImportError:
        return False
    return scheme in available_protocols()


def without_passwords(text: str) -> str:
    """The text, with `***` for the password of any URL that it quotes."""
    text = _IN_A_LOGIN.sub(lambda found: found[0] if found[2] is None else f"{found[1]}***@", text)
    return _IN_AN_OPTION.sub(r"\1***", text)


def with_variables(text: str) -> str:
    """The text with each `${NAME}` taken from the environment, and escaped if it is a URL's login or option."""

    def value_of(variable: re.Match[str]) -> str:
        if (value := os.environ.get(variable[1])) is None:
            raise AgentError(f"The environment variable {variable[1]} is not set.")
        before, after = text[: variable.start()], text[variable.end() :]
        is_login = re.fullmatch(f"{_SCHEME}[^/]*", before) and re.match("[^/]*@", after)
        return quote(value, safe="") if is_login or re.search("[?&][^?&]*=", before) else value

    return _VARIABLE.sub(value_of, text)


def with_variables_if_a_url(name: str) -> str:
    """Fills in variables in a URL, but not in a path, which may have `${` in its name."""
    return with_variables(name) if is_url(name) or name.startswith("${") else name


def _options_in(query: str) -> dict[str, str]:
    pairs = [pair.partition("=") for pair in filter(None, query.split("&"))]
    options = {unquote(name): unquote(value) for name, _, value in pairs}
    if len(options) < len(pairs):
        raise AgentError("An option is given twice. Several fields are written as in key=day,shop.")
    return options


def path_and_options(target: str) -> tuple[str, dict[str, str]]:
    """The two parts of an output such as `lake.parquet?partition_by=day`."""
    path, *query = _BEFORE_OPTIONS.split(target, 1)
    return path, _options_in("".join(query))


def check_options(output: str, options: Mapping[str, str], known: Collection[str]) -> None:
    for name in options.keys() - known:
        hint = did_you_mean(name, known) or f" It takes: {', '.join(known) or 'none'}."
        raise AgentError(f"{output}: there is no option {name!r}.{hint}")


def fields_in(output: str, options: Mapping[str, str], name: str) -> list[str]:
    """The fields that an option such as `key=day,shop` names."""
    fields = [each.strip() for each in options[name].split(",")] if name in options else []
    if "" in fields or len(set(fields)) < len(fields):
        raise AgentError(f"{output}: {name} names one or more different fields, as in {name}=day,shop.")
    return fields


def switch_in(output: str, options: Mapping[str, str], name: str, default: bool) -> bool:
    if (value := options.get(name, str(default)).lower()) not in ("true", "false"):
        raise AgentError(f"{output}: {name} is true or false.")
    return value == "true"


@dataclass(frozen=True)
class Address:
    """The parts of `scheme://user:password@hosts/path?options`. The path lacks the slash before it."""

    scheme: str
    hosts: str
    """One or more hosts with their ports, as written."""
    path: str
    user: str | None = None
    password: str | None = field(default=None, repr=False)
    options: dict[str, str] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, url: str) -> "Address":
        scheme, _, rest = url.partition("://")
        authority, path, query = re.fullmatch(r"([^/?]*)/?([^?]*)\??(.*)", rest, re.DOTALL).groups()  # type: ignore[union-attr]
        if "@" in path + query:
            raise AgentError(
                f"A {scheme}:// URL has an @ after its host. In a password or a name, write / ? @ as %2F %3F %40."
            )
        login, _, hosts = authority.rpartition("@")
        user, _, password = map(unquote, login.partition(":"))
        options = _options_in(query)
        return cls(scheme.lower(), hosts, unquote(path), user or None, password or None, options)

    def __str__(self) -> str:
        return f"{self.scheme}://{self.location}"

    @property
    def location(self) -> str:
        """All between `://` and `?` but the login, as for a URL that names a file."""
        return f"{self.hosts}/{self.path}".removesuffix("/")

    def host_and_port(self, usual_port: int) -> tuple[str, int]:
        try:
            parts = urlsplit(f"//{self.hosts}")
            if parts.hostname:
                return parts.hostname, parts.port or usual_port
        except ValueError:
            pass
        raise AgentError(
            f"A {self.scheme}:// URL needs a host and a port, as in {self.scheme}://127.0.0.1:{usual_port}."
        )

    def check_options(self, known: Collection[str]) -> None:
        check_options(str(self), self.options, known)

    def sentence(self, reason: object) -> str:
        """A message of this address and a client's reason for failing, on one line and with no secret."""
        text = str(reason)
        secrets = [
            self.password,
            *(value for name, value in self.options.items() if _SECRET_OPTION.search(name)),
        ]
        for secret in filter(None, secrets):
            for spelling in filter(
                None, (secret, secret.strip(), repr(secret)[1:-1], quote(secret, safe=""))
            ):
                # Only as a word of its own, or the gaps in other words would spell a short one out.
                text = re.sub(rf"(?<!\w){re.escape(spelling)}(?!\w)", "***", text)
        return f"{self}: {' '.join(text.split()).rstrip('.?')}."

    def particulars(self, neutral: Collection[str] = ()) -> list[tuple[str, str]]:
        """The URL's user and options, but for secrets. In a user's connector, any of them may name the place."""
        options = (
            each
            for each in self.options.items()
            if not (each[0] in neutral or _SECRET_OPTION.search(each[0]))
        )
        return [("", self.user or ""), *sorted(options)]
