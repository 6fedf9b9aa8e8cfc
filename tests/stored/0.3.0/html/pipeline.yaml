version: 1
source:
  format: html
  encoding: utf-8
  skip_rows: 0
  header_rows: 1
  columns: [part, qty]
  other_sheets: 0
  date_system: 1900
steps:
- cast: {field: qty, type: integer}
shape:
  part: {type: text, holds: words}
  qty: {type: text, holds: figures}
proved_on: {records: 2}
