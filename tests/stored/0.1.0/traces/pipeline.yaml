version: 1
source: {format: lines, encoding: utf-8, record_start: '%{:time}'}
steps:
- parse: {field: line, pattern: '%{timestamp:time} %{level:word} [%{thread}] %{logger:name} - %{message}'}
- timestamp: {field: timestamp, format: '%Y-%m-%d %H:%M:%S,%f'}
- drop:
    fields: [line]
shape:
  line: {type: text}
  timestamp: {type: text}
  level: {type: text}
  thread: {type: text}
  logger: {type: text}
  message: {type: text}
