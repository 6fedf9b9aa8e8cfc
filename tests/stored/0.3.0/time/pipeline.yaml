version: 1
source: {format: jsonl, encoding: utf-8}
steps:
- timestamp: {field: ts, format: '%Y-%m-%dT%H:%M:%S%z'}
- carry: {fields: [state], by: [sensor]}
- previous: {field: meter, by: [sensor], as: before}
- duration: {time: ts, while: state == "on", by: [sensor], as: on_s}
- changes: {fields: [meter], by: [sensor], deadband: 1}
- window: {time: ts, size: 1m, by: [sensor], compute: {used: sum(meter - before), on_s: max(on_s)}}
shape:
  ts: {type: text, holds: figures}
  sensor: {type: text, holds: words}
  meter: {type: integer}
  state: {type: text, nulls: 0.67, holds: words}
proved_on: {records: 6}
