source: {format: jsonl}
steps:
- cast: {field: qty, type: integer}
- dedupe: {fields: [id]}
