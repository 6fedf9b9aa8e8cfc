version: 1
source: {format: lines, encoding: utf-8}
steps:
- tokenizer enricher:
    tokenizers: {line: agent.tokenizers.Syslog3164Decoder}
- timestamp: {field: timestamp, format: '%b %d %H:%M:%S', year: 2024, month: 12}
- cast: {field: pid, type: integer}
shape:
  line: {type: text}
  timestamp: {type: text}
  host: {type: text}
  program: {type: text}
  pid: {type: text}
  message: {type: text}
