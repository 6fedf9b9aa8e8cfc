# An access log, with each visitor's browser, town and network. Health checks are dropped.
version: 1
source: {format: lines}
shape:
  line: {type: text}
proved_on: {records: 7}
steps:
  - parse: {grok: "^%{COMBINEDAPACHELOG}$"}
  - filter: {where: 'not startswith(request, "/health")'}
  - rename all: {names: {clientip: client, response: status, timestamp: time, verb: method}}
  - timestamp: {field: time, format: "%d/%b/%Y:%H:%M:%S %z", to_zone: UTC}
  - cast: {field: status, type: integer}
  - set: {field: bytes, to: "coalesce(int(bytes), 0)"}
  - set: {field: path, to: 'url_decode(split(request, "?")[0])'}
  - set: {field: failed, to: status >= 500}
  - tokenizer enricher: {tokenizers: {agent: agent.tokenizers.UserAgentDecoder}}
  - lookup: {field: client, file: networks.csv, key: network, match: cidr, columns: [office]}
  - lookup:
      when: not is_private(client)
      field: client
      file: cities.mmdb
      columns:
        country: country.iso_code
        town: city.names.en
        latitude: location.latitude
        longitude: location.longitude
  - keep:
      fields: [client, time, method, status, bytes, path, failed, browser, os, is_bot, office,
               country, town, latitude, longitude]
