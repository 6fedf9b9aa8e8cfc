version: 1
source:
  format: delimited
  encoding: utf-8
  delimiter: ','
  quote: '"'
  escape: null
  skip_rows: 0
  header_rows: 1
  columns: [name, price, discount]
  trailing_blanks: 1
steps:
- cast: {field: price, type: decimal}
- cast: {field: discount, type: decimal}
shape:
  name: {type: text, holds: words}
  price: {type: text, holds: figures}
  discount: {type: text, nulls: 0.67, holds: figures}
proved_on: {records: 3}
