version: 1
source: {format: lines, encoding: utf-8}
steps:
- tokenizer enricher:
    tokenizers: {line: agent.tokenizers.AccessLogDecoder}
- timestamp: {field: timestamp, format: '%Y-%m-%dT%H:%M:%S%z'}
- tokenizer enricher:
    tokenizers: {path: agent.tokenizers.UrlDecoder}
    prefix: path_
shape:
  line: {type: text}
  client: {type: text}
  ident: {type: empty, nulls: 1.0}
  user: {type: empty, nulls: 1.0}
  timestamp: {type: text}
  method: {type: text}
  path: {type: text}
  path_path: {type: text}
  path_query: {type: object, nulls: 0.5}
  path_query.q: {type: text, nulls: 0.5}
  protocol: {type: text}
  status: {type: integer}
  bytes: {type: integer, nulls: 0.5}
  referer: {type: empty, nulls: 1.0}
  user_agent: {type: text}
