version: 1
source: {format: jsonl, encoding: utf-8, sheet: stock, header_rows: 1}
steps:
- timestamp: {field: day, format: '%d.%m.%Y'}
shape:
  n: {type: integer}
  day: {type: text}
