"""The built-in field tokenizers."""

from agent.tokenizers.accesslog import AccessLogDecoder
from agent.tokenizers.cef import CefDecoder
from agent.tokenizers.coordinates import LatitudeFirstDecoder, LatitudeLongitudeDecoder
from agent.tokenizers.packed import JsonDecoder, KeyValueDecoder, LogfmtDecoder, UrlDecoder
from agent.tokenizers.syslog import Syslog3164Decoder, Syslog5424Decoder

__all__ = [
    "AccessLogDecoder",
    "CefDecoder",
    "JsonDecoder",
    "KeyValueDecoder",
    "LatitudeFirstDecoder",
    "LatitudeLongitudeDecoder",
    "LogfmtDecoder",
    "Syslog3164Decoder",
    "Syslog5424Decoder",
    "UrlDecoder",
]
