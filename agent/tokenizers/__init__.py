"""The built-in field tokenizers."""

from agent.tokenizers.accesslog import AccessLogDecoder
from agent.tokenizers.cef import CefDecoder
from agent.tokenizers.coordinates import LatitudeFirstDecoder, LatitudeLongitudeDecoder, WktPointDecoder
from agent.tokenizers.packed import JsonDecoder, KeyValueDecoder, LogfmtDecoder, PairsAmongWords
from agent.tokenizers.syslog import Syslog3164Decoder, Syslog5424Decoder
from agent.tokenizers.url import UrlDecoder
from agent.tokenizers.useragent import UserAgentDecoder

__all__ = [
    "AccessLogDecoder",
    "CefDecoder",
    "JsonDecoder",
    "KeyValueDecoder",
    "LatitudeFirstDecoder",
    "LatitudeLongitudeDecoder",
    "LogfmtDecoder",
    "PairsAmongWords",
    "Syslog3164Decoder",
    "Syslog5424Decoder",
    "UrlDecoder",
    "UserAgentDecoder",
    "WktPointDecoder",
]
