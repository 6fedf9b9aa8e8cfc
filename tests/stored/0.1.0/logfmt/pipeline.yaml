version: 1
source: {format: keyvalue, encoding: utf-8}
steps:
- timestamp: {field: at, format: '%Y-%m-%dT%H:%M:%S%z'}
- cast: {field: took, type: integer}
shape:
  at: {type: text}
  level: {type: text}
  took: {type: text}
  msg: {type: text, nulls: 0.5}
