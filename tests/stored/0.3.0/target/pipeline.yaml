version: 1
source:
  format: delimited
  encoding: utf-8
  delimiter: ;
  quote: '"'
  escape: null
  skip_rows: 2
  header_rows: 1
  columns: [Receipt, Date, Item, Amount]
  totals: true
steps:
- timestamp: {field: Date, format: '%d.%m.%Y'}
- cast: {field: Amount, type: decimal, decimal: ',', group: ., unit: €}
- map:
    fields:
      receipt: {from: Receipt, type: text, required: true}
      date: {from: Date, type: date}
      amount: {from: Amount, type: decimal}
shape:
  Receipt: {type: text, padded: true}
  Date: {type: text, holds: figures}
  Item: {type: text}
  Amount: {type: text, holds: figures}
proved_on: {records: 3}
