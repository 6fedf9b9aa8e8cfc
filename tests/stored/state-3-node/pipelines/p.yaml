- switch:
  - when: n > 1
    steps:
    - mask: {fields: who}
- node: {name: hold, options: {size: 3}}
