version: 1
source:
  format: fixed
  encoding: utf-8
  widths: [12, 7, 10, 5]
  aligned: true
  skip_rows: 0
  header_rows: 1
  columns: [date, time, Part, Cost]
steps:
- timestamp: {field: date, format: '%Y-%m-%d'}
- timestamp: {field: time, format: '%H:%M'}
- timestamp: {field: date, time_field: time, as: timestamp, format: '%Y-%m-%d %H:%M:%S', zone: Europe/Paris}
- cast: {field: Cost, type: decimal}
shape:
  date: {type: text}
  time: {type: text}
  Part: {type: text}
  Cost: {type: text}
