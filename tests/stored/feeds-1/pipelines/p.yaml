source: {format: jsonl}
steps:
  - dedupe: {fields: [n]}
  - timestamp: {field: at, format: "%b %d", year: 2024}
