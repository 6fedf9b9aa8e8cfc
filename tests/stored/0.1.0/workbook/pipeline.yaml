version: 1
source:
  format: xlsx
  sheet: stock
  skip_rows: 2
  header_rows: 1
  columns: [n, code, day, price]
steps:
- timestamp: {field: day, format: '%Y-%m-%d'}
shape:
  n: {type: integer}
  code: {type: text}
  day: {type: text}
  price: {type: decimal}
