"""A recognizer and its tokenizer, for the UPU S10 codes on international parcels."""

import re

from agent.sdk import FieldTokenizer, Recognizer

CODE = re.compile(r"([A-Z]{2})([0-9]{8})[0-9]([A-Z]{2})")


class ParcelDecoder(FieldTokenizer):
    typed = True  # the serial is a code, even when it has no leading zero
    examples = {"RA473124829GB": {"service": "RA", "serial": "47312482", "origin_country": "GB"}}

    def decode(self, value):
        match = CODE.fullmatch(str(value).strip())
        return match and {"service": match[1], "serial": match[2], "origin_country": match[3]}


class ParcelCode(Recognizer):
    short_name = "parcel_code"
    long_name = "Parcel tracking code"
    text_true = "is an international parcel's tracking code"
    tokenizer = ParcelDecoder
    examples = ["RA473124829GB"]
    near_misses = ["RA4731GB"]

    def test(self, cell):
        return CODE.fullmatch(cell) is not None
