"""The forms that leave no doubt of what a header's field is."""

import re
from dataclasses import dataclass

from agent.formats.logs.walk import mostly
from agent.values.messages.tokens import SHAPES
from agent.values.names.words import spread
from agent.values.text.linepattern import KINDS

VALUES_SEEN = 40
_FEW_VALUES = 12
_MOST_VALUES = 0.9  # a client may send anything, and a server may log it


@dataclass(frozen=True)
class Form:
    """A name for a field, with the regular expressions that the field and its neighbours must fit.

    In `before` and `after`, each other field stands as its name so far in braces, and a blank that pads as a tab.
    """

    name: str
    was: str = "field"
    """The name that the field must have so far."""
    values: str = ".*"
    some_value: str = ""
    before: str = ""
    after: str = ""
    line: str = ""
    """What the layout must have somewhere."""
    only_in_headers: bool = False
    repeats: bool = False
    """Whether the values must repeat in a long sample, as a code does and an order's id does not."""

    def fits_values(self, values: list[str]) -> bool:
        if self.repeats and len(set(values)) > max(_FEW_VALUES, _MOST_VALUES * len(values)):
            return False
        checks = (re.fullmatch(self.values, value) for value in spread(values, VALUES_SEEN))
        telling = (re.search(self.some_value, value) for value in set(values))
        return mostly(checks, _MOST_VALUES) and any(telling)

    def fits_between(self, before: str, after: str) -> bool:
        return bool(
            re.search(rf"(?:{self.before})\Z", before)
            and re.match(self.after, after)
            and re.search(self.line, f"{before}{{}}{after}")
        )


_WEB = r"\{(?:method|http_request)\}"
_STATUS = "10[01]|20[0-7]|30[0-8]|4[0-2][0-9]|44[49]|46[03]|49[4-9]|50[0-5]|000"
_AFTER_THE_LEVEL = r"(?:\{level\}[\]:]?|\{level\}.*\[\{\w+\}\])\s"
_THREAD = r"(?i)\bmain|thread|pool|worker|exec|task-\d"
_AT_THE_START = r"^(?:\[?\{timestamp\}\]?\s?)?"
_DOTTED = r"(?!.*\.(?:com|net|org|local|lan|de|fr|uk)$)[\w$]+(?:(?:\.|::)(?!\d)[\w$]+)*"

FORMS = (  # each is tried on every field before the next, so a later one can build on an earlier
    Form("timestamp", ".*", rf"(?=.*\D){SHAPES['time']}"),
    Form("ip", values=rf"{SHAPES['ipv4']}|(?:{SHAPES['ipv6']})(?:%\w+)?"),
    Form("ip", "ipv[46]"),
    Form("field", "ip", r"\d\.\d\d?\.\d+\.\d+", some_value=r"\.0$"),  # no host's address; a version, perhaps
    Form("port", "number", r"\d{1,5}", before=r"\{(?:ip|client)\}\]?[:#]"),
    Form("protocol", values=r"(?i)HTTP/\d(?:\.\d)?|tcp|udp|icmp(?:v6)?|igmp|gre|esp|sctp"),
    Form("action", values=r"(?i)(?:accept|allow|block|reject)(?:ed)?|deny|denied|drop|pass|permit"),
    Form("code", values=KINDS["code"], only_in_headers=True, repeats=True),
    # A request to a web server
    Form("method", "http_method"),
    Form("path", values=r"/\S*|\*", before=r"\{method\}(?:(?!\{path\}).)*"),
    Form(
        "client", "ip|endpoint", before=r"^(?:(?!\{(?:ip|endpoint|client)\}).)*", after=r'.*"\{http_request\}'
    ),
    Form("status", "number", r"[1-5]\d\d", before=r'\{http_request\}" '),
    Form("bytes", "number", r"\d+", before=r'\{http_request\}" \{status\} '),
    Form("status", "number", _STATUS, line=rf"^(?!.*\{{status\}}).*{_WEB}"),
    Form("user_agent", values=r"[A-Za-z][\w .-]*/v?\d.*", before='"', after='"', line=_WEB),
    Form("referer", "url", before=rf"{_WEB}.*\{{.*", after=r'"? "?\{user_agent\}'),
    Form("referer", "url", before=r'\{user_agent\}"? "?', line=r"^(?!.*\{referer\})"),
    # A place in a program
    Form("file", values=r"\S*\.(py|go|cc?|cpp|h|java|rs|js|rb|php|cs)([:.]\d+)?", only_in_headers=True),
    Form("line_number", "number", r"\d+", before=r"\{file\}(?:\(\{\w+\}\))?:"),
    # A process
    Form("program", values=r"[\w./-]+", after=r"\[\{number\}\]|[\[(]\{\w+\}[\])]:"),
    Form("pid", "number", r"\d+", before=r"\{program\}[\[(]", after=r"[\])]"),
    Form("host", "field|hostname|ip", r"[\w.:-]+", before=r"\{timestamp\}\s", after=r"\s\{program\}\["),
    Form("pid", "number", r"\d+", before=r"^\[|\{timestamp\} #", after=r"\]", line=r"\{timestamp\}"),
    Form("pid", "number", r"\d+", before=r"\{timestamp\} \[", after=r"\].*\{level\}:"),
    # Some programs put a thread's number there, which is smaller.
    Form("pid", "number", r"\d{1,7}", some_value=r"\d{4}", before=rf"{_AT_THE_START}\[", after=r"\]"),
    Form("pid", "number", r"\d+", before="^", after=r":\{field\} \{timestamp\}"),
    Form("pid", "number", r"\d+", after=r"#\{number\}:|\s---\s\["),
    Form("pid", "number", r"\d+", before=r"\s\[", after=r"\]:\s\{level\}"),
    Form("pid", "number", r"\d+", before=r"^\{timestamp\}\s", after=r"\s\{number\}\s\{level\}\s\{field\}:"),
    Form("thread", "number", r"\d+", before=r"\{pid\}#"),
    Form("logger", values=rf"(?=.*\.[^\W\d]){_DOTTED}", before=r"\[", after=r"\]", only_in_headers=True),
    Form("thread", some_value=_THREAD, before=r"\[|\{level\}.*\s\(|\{number\}:"),
    Form("user", after="@", before=r"(?<!:)"),
    Form("level_code", values="[VDIWEF]", only_in_headers=True),
    Form("level", "level_code", before=r"\[", line=r"^(?!.*\{level\})"),
    Form("logger", values=_DOTTED, some_value=r"[^\W\d](?:\.|::)[^\W\d]", only_in_headers=True),
    Form("logger", values=_DOTTED, before=_AFTER_THE_LEVEL, after=r"\s[-:]\s$|\t$"),
    Form("logger", values=_DOTTED, before=r"\{level\}/|\{thread\}:", after="[:@]"),
    Form("logger", values=_DOTTED, before=r"\{timestamp\} - ", after=r" - \{level\}"),
    Form("line_number", "number", r"\d+", before=r"\{logger\}(?::\{field\})?[:@]"),
    Form("thread", some_value=_THREAD, before=r"\{logger\}\|"),
    Form("context", before=r"\["),
    Form("tag", values=r"[\w.-]+", after=r":(?:\s|$)"),
)
