version: 1
source: {format: lines, encoding: utf-8, record_start: '%{:time}', joins: traces}
steps:
- parse: {field: line, pattern: '%{timestamp:time} %{level:severity} [%{thread}] %{logger:name} - %{message}'}
- timestamp: {field: timestamp, format: '%Y-%m-%d %H:%M:%S,%f'}
- params:
    field: message
    naming: roles
    templates:
    - evicted %{evicted:number} entries
    - gateway took %{took:duration}, will retry
shape:
  line: {type: text}
  timestamp: {type: text, from: line}
  level: {type: text, from: line}
  thread: {type: text, from: line}
  logger: {type: text, from: line}
  message: {type: text, from: line}
proved_on: {records: 8}
