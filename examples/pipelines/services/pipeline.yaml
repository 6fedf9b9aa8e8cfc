# One syslog stream with five services, each parsed in its own way. A line that fits nothing is kept, and tagged.
version: 1
source: {format: lines, record_start: null}
shape:
  line: {type: text}
proved_on: {records: 10}
steps:
  - try:
      steps:
        - parse:
            grok: '^%{TIMESTAMP_ISO8601:time} %{SYSLOGHOST:host} %{PROG:program}(?:\[%{POSINT:pid:int}\])?: %{GREEDYDATA:message}'
        - timestamp: {field: time, format: "%Y-%m-%dT%H:%M:%S%z", to_zone: UTC}
        - drop: {fields: line}
      else:
        - rename: {field: line, as: message}
        - set: {field: tags, value: [not_syslog]}
  - try:
      when: program != None
      steps:
        - switch:
            - when: program == "nginx"
              steps:
                - parse:
                    field: message
                    grok: '^%{IP:client} "%{WORD:method} %{NOTSPACE:path}" %{INT:status:int} %{NUMBER:seconds:float}$'
                - set: {field: failed, to: status >= 500}
            - when: program == "sshd"
              steps:
                - parse:
                    field: message
                    grok: '^%{WORD:verdict} %{WORD} for (?:invalid user )?%{USER:user} from %{IP:client} port %{INT:port:int}'
                - set: {field: failed, to: verdict == "Failed"}
                - drop: {fields: verdict}
            - when: startswith(program, "postfix/")
              steps:
                - parse:
                    field: message
                    grok: '^%{QUEUE:queue}: .*delay=%{NUMBER:seconds:float}, .*status=%{WORD:delivery}'
                    definitions: {QUEUE: '[0-9A-F]{6,}'}
                - set: {field: failed, to: 'delivery in ["bounced", "deferred"]'}
            - when: program == "postgres"
              steps:
                - parse: {field: message, grok: '^LOG: +duration: %{NUMBER:seconds:float} ms +statement: %{GREEDYDATA:query}'}
                - set: {field: seconds, to: seconds / 1000}
            - when: program == "kernel"
              steps:
                - parse: {field: message, grok: '%{PACKET}', pattern_files: firewall.patterns}
            - steps:
                - set: {field: tags, value: [other_service]}
      else:
        - set: {field: tags, value: [unparsed]}
        - set: {field: reason, to: error()}
