"""Formats of text that the agent does not read, and that show in their first characters."""

from agent.values.text.lazy import compile_lazily

_CHARACTERS_SEEN = 4000
_COMMENTS = r"(?:[#%].*+\n\s*+)*+"
_SIGNATURES = {
    # Money and trade
    "a SWIFT message, such as an MT940 statement": r"\{1:F\d\d|(?:.{0,60}\n\s*+){0,4}:20:.*+\n\s*+:2[15]\w?:",
    "an X12 interchange": r"ISA(\W)\d\d\1",
    "an EDIFACT interchange": r"UNA\W{4}|UN[BH]\+",
    "a FIX session": r"8=FIXT?\.\d",
    "a NACHA file": r"101[ \d]{10}[ \w]{10}\d{6}[ \d]{4}\w094",
    "a BAI2 statement": r"01,[^,\n]*+,[^,\n]*+,\d{6},\d{4},.*/\s*+02,",
    "a Norma 43 statement": r"(?:00.*+\n)?11\d{30}[12]\d{17}",
    "an OFX statement": r"OFXHEADER:",
    "a QIF file": r"(?i:!(?:Type:|Account|Option:))",
    # Health and science
    "an HL7 message": r"\x0b?(?:MSH|FHS|BHS)\W\^~",
    "a FASTQ file": r"@.*+\n[A-Za-z.]++\s*+\+",
    "a FASTA file": r">.*+\n\s*+[A-Za-z*-]{10,}+\s",
    "a GenBank record": r"LOCUS {3,}+\S",
    "an EMBL or UniProt record": r"ID   \S.*+\n(?:XX|AC)",
    "a PDB structure": r"HEADER {4}\S|(?:ATOM  |HETATM)[ \d]{5} ",
    "a CIF file": rf"{_COMMENTS}data_\S++\s++{_COMMENTS}(?:_|loop_)",
    "a molfile": r"(?:.*+\n){0,3}[ \d]{6}.* V[23]000",
    "an NMEA log": r"[$!][A-Z]{5},.*\*[0-9A-F]{2}\s",
    # People, dates and references
    "an iCalendar file": r"(?i:BEGIN:VCALENDAR)",
    "a vCard": r"(?i:BEGIN:VCARD)",
    "a GEDCOM file": r"0 HEAD\s",
    "an LDIF file": rf"{_COMMENTS}(?:version: 1\s++)?dn::? ",
    "an email or mailbox": r"From \S++ .{0,60}\d{4}\s*+[\w-]++: |(?:Return-Path|Received|Delivered-To|MIME-Version): ",
    "an RIS file": r"(?:.{0,80}\n\s*+){0,4}TY  - ",
    "a MEDLINE file": r"PMID- ",
    "a BibTeX file": rf"{_COMMENTS}@[A-Za-z]++\s*+\{{",
    # Documents and code
    "WebVTT subtitles": r"WEBVTT\b",
    "SubRip subtitles": r"(?:\d++\s++)?\d\d:\d\d:\d\d[,.]\d++ --> ",
    "a gettext catalogue": rf'{_COMMENTS}msgid "',
    "a patch": r"diff -|Index: |--- \S.*+\n\+\+\+ ",
    "an RDF graph in Turtle": rf"{_COMMENTS}(?:@prefix|@base|PREFIX) ",
    "a YAML document": rf"{_COMMENTS}(?:%YAML|---\s*+\n\s*+{_COMMENTS}(?:- |[\w-]++:\s))",
    "a script": r"#! ?/",
    "a PEM key or certificate": r"-----BEGIN ",
    "an HTML page with no table": r"(?i:<!doctype html|<html\b)",
    "an RTF document": r"\{\\rtf",
    "a LaTeX document": rf"{_COMMENTS}\\documentclass",
    "a PDF or PostScript document": r"%(?:PDF-|!PS)",
}
_COMPILED = {name: compile_lazily(pattern) for name, pattern in _SIGNATURES.items()}


def format_named_by(text: str) -> str | None:
    start = text.lstrip()[:_CHARACTERS_SEEN].replace("\r\n", "\n").replace("\r", "\n")
    return next((name for name, pattern in _COMPILED.items() if pattern.match(start)), None)
