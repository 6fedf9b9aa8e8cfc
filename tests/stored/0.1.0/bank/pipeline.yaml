version: 1
source:
  format: delimited
  encoding: cp1252
  delimiter: ;
  quote: '"'
  escape: null
  skip_rows: 3
  header_rows: 1
  columns: [Buchungstag, Empfänger, Art, Beleg, Betrag, Saldo, Währung]
steps:
- timestamp: {field: Buchungstag, format: '%d.%m.%Y'}
- cast: {field: Betrag, type: decimal, decimal: ',', group: .}
- cast: {field: Saldo, type: decimal, decimal: ',', group: .}
- rename: {field: Währung, as: currency_code}
shape:
  Buchungstag: {type: text}
  Empfänger: {type: text}
  Art: {type: text}
  Beleg: {type: text}
  Betrag: {type: text}
  Saldo: {type: text}
  Währung: {type: text}
