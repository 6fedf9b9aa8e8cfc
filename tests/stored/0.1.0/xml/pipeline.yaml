version: 1
source:
  format: xml
  encoding: utf-8
  record_path: [shop, item]
  lists: [size]
steps:
- cast: {field: id, type: integer}
- cast: {field: 'size[*]', type: integer}
shape:
  id: {type: text}
  size: {type: list}
  size[*]: {type: text}
