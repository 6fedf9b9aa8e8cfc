- try:
    steps:
      - dedupe: {fields: [id, size]}
- node: {name: tally}
