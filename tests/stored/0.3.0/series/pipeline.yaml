version: 1
source:
  format: delimited
  encoding: utf-8
  delimiter: ','
  quote: '"'
  escape: null
  skip_rows: 2
  header_rows: 1
  columns: [Invoice, Due, Item, Amount]
  variants:
  - delimiter: ;
    notations:
      Amount: {decimal: ',', group: .}
steps:
- timestamp: {field: Due, format: '%d/%m/%Y'}
- cast: {field: Amount, type: decimal, group: ','}
- rename all:
    names: {Invoice: invoice, Due: due, Item: item, Amount: amount}
shape:
  Invoice: {type: text, padded: true}
  Due: {type: text, holds: figures}
  Item: {type: text, holds: words}
  Amount: {type: text, holds: figures}
proved_on: {records: 5, files: 2}
