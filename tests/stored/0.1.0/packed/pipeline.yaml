version: 1
source:
  format: delimited
  encoding: utf-8
  delimiter: ','
  quote: '"'
  escape: null
  skip_rows: 0
  header_rows: 1
  columns: [id, peer, link, place, meta]
steps:
- split:
    field: peer
    counter: colon
    into: [peer_1, peer_2]
- tokenizer enricher:
    tokenizers: {link: agent.tokenizers.UrlDecoder}
    prefix: link_
- tokenizer enricher:
    tokenizers: {place: agent.tokenizers.LatitudeLongitudeDecoder}
- tokenizer enricher:
    tokenizers: {meta: agent.tokenizers.JsonDecoder}
- cast: {field: id, type: integer}
- cast: {field: peer_2, type: integer}
shape:
  id: {type: text}
  peer: {type: text}
  peer_1: {type: text}
  peer_2: {type: text}
  link: {type: text}
  link_scheme: {type: text}
  link_host: {type: text}
  link_path: {type: text}
  link_query: {type: object, nulls: 0.67}
  link_query.b: {type: text, nulls: 0.67}
  place: {type: text}
  longitude: {type: decimal}
  latitude: {type: decimal}
  meta: {type: text}
  n: {type: integer}
