version: 1
source: {format: jsonl, encoding: utf-8}
steps:
- tokenizer enricher:
    tokenizers: {raw: agent.tokenizers.Syslog5424Decoder}
- timestamp: {field: timestamp, format: '%Y-%m-%dT%H:%M:%S%z'}
- tokenizer enricher:
    tokenizers: {message: agent.tokenizers.KeyValueDecoder}
- timestamp: {field: opened, format: '%d/%b/%Y:%H:%M:%S %z'}
- cast: {field: pid, type: integer}
- cast: {field: dpt, type: integer}
- mask:
    fields: [src, dst]
    within: [raw, message]
    recognizers: [ipv4]
shape:
  collector: {type: object}
  collector.site: {type: text}
  collector.seq: {type: integer}
  raw: {type: text}
  priority: {type: integer}
  facility: {type: integer}
  severity: {type: text}
  timestamp: {type: text}
  host: {type: text}
  program: {type: text}
  pid: {type: text}
  message_id: {type: empty, nulls: 1.0}
  structured_data: {type: empty, nulls: 1.0}
  message: {type: text}
  action: {type: text}
  src: {type: text}
  dst: {type: text}
  dpt: {type: text}
  opened: {type: text}
