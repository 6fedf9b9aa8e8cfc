version: 1
source: {format: lines, encoding: utf-8, record_start: '%{:time}', joins: traces}
steps:
- parse: {field: line, pattern: '%{timestamp:time} %{level:severity} %{message}'}
- timestamp: {field: timestamp, format: '%Y-%m-%d %H:%M:%S'}
- params:
    field: message
    templates: ['Failed password for %{for} from %{from:ipv4} port %{port:number} %{value}', 'Connection
        closed by %{by:ipv4} port %{port:number} [%{text:text}]', 'check pass; user %{user}, rhost=%{rhost:ipv4}
        tries=%{tries:number} tries=%{tries_2:number}', 'closed, %{size:size} (%{size_2:size}) sent, %{size_3:size}
        received, lifetime <%{lifetime:duration}', 'list %{list:number} denied tcp %{tcp:ipv4}(%{number:number})
        -> [%{ipv6:ipv6}]:%{port:number}, %{number_2:number} packets', 'rows: %{rows:number}']
- drop:
    fields: [line]
shape:
  line: {type: text}
  timestamp: {type: text, from: line}
  level: {type: text, from: line}
  message: {type: text, from: line}
proved_on: {records: 12}
