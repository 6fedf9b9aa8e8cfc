version: 1
source:
  format: delimited
  encoding: utf-8
  delimiter: ','
  quote: '"'
  escape: null
  skip_rows: 0
  header_rows: 1
  columns: [n, tag]
steps:
- cast: {field: n, type: decimal}
shape:
  n: {type: text}
  tag: {type: text}
