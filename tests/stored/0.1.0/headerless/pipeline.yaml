version: 1
source:
  format: delimited
  encoding: utf-8
  delimiter: '|'
  quote: '"'
  escape: null
  skip_rows: 2
  titled: true
  header_rows: 0
  columns: [column_1, column_2, column_3, column_4]
steps:
- timestamp: {field: column_3, format: '%d/%m/%Y'}
- cast: {field: column_1, type: integer}
- cast:
    field: column_4
    type: integer
    unit: '%'
    nulls: [NA]
shape:
  column_1: {type: text}
  column_2: {type: text}
  column_3: {type: text}
  column_4: {type: text}
