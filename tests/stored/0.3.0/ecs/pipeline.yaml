version: 1
source: {format: lines, encoding: utf-8}
steps:
- tokenizer enricher:
    tokenizers: {line: agent.tokenizers.Syslog5424Decoder}
- timestamp: {field: timestamp, format: '%Y-%m-%dT%H:%M:%S%z'}
- layouts:
    field: message
    layouts:
    - name: access_log
      recognizer: access_log
      tokenizer: agent.tokenizers.AccessLogDecoder
      rename: {timestamp: timestamp_2}
    - {name: json, recognizer: json, tokenizer: agent.tokenizers.JsonDecoder}
    as: message_layout
    others: keep
- timestamp: {field: timestamp_2, format: '%Y-%m-%dT%H:%M:%S%z'}
- timestamp: {field: time, format: '%Y-%m-%dT%H:%M:%S%z'}
- cast: {field: pid, type: integer}
- params:
    field: [msg, message]
    unless: {message: message_layout}
    naming: roles
    addresses: {from: src}
    templates:
    - Failed %{failed} for %{user} from %{src:ipv4} port %{src_port:number} %{values[]}
    - '[%{texts[]:text}] IN=%{IN} OUT= SRC=%{src:ipv4} DST=%{dst:ipv4} LEN=%{LEN:number} TTL=%{TTL:number} PROTO=%{protocol:protocol} SPT=%{SPT:number} DPT=%{DPT:number} %{values[]}'
    - '%{user} : TTY=%{TTY} ; PWD=%{PWD:path} ; USER=%{USER} ; COMMAND=%{COMMAND:text}'
    - login failed
    - Accepted %{accepted} for %{user} from %{src:ipv4} port %{src_port:number} %{values[]}
    - Failed password for invalid user %{user} from %{src:ipv4} port %{src_port:number} %{values[]}
- map:
    fields:
      '@timestamp':
        maybe_from: [timestamp, timestamp_2, time]
        type: timestamp
      message:
        maybe_from: [msg, message]
        type: text
      log.level:
        maybe_from: [level, severity]
        type: text
        pattern: ^[A-Za-z]
      event.category:
        phrases:
          authentication: [authentication, authentication failure, authentication failed, failed password,
            accepted password, failed publickey, accepted publickey, failed keyboard-interactive/pam,
            accepted keyboard-interactive/pam, failed none, incorrect password, incorrect password attempt,
            incorrect password attempts, invalid password, wrong password, invalid user, login, logon,
            logged in, login failed, login failure, login attempt, login succeeded, login successful,
            failed login, successful login, logon failure, user login, user logged in, failed to log in,
            failed to log on, failed su, successful su]
        phrases_in: [msg, message]
        type: text
      event.outcome:
        phrases:
          success: [accepted password, accepted publickey, accepted keyboard-interactive/pam, succeeded,
            successful, successfully]
          failure: [failed, authentication failure, login failure, logon failure, unsuccessful, incorrect
              password, incorrect password attempt, incorrect password attempts, invalid password, wrong
              password]
        phrases_in: [msg, message]
        type: text
        allowed: [success, failure, unknown]
      event.original: {maybe_from: line, type: text}
      host.name:
        maybe_from: host
        beside: {host: line}
        type: text
      process.name: {maybe_from: program, type: text}
      process.pid: {maybe_from: pid, type: integer, min: 0}
      source.ip:
        maybe_from: [client, ip, params.src]
        beside:
          ip: [user, params.user, params.USER]
        type: ip
      source.port:
        maybe_from: [params.src_port, params.SPT]
        type: integer
        min: 0
        max: 65535
      destination.ip: {maybe_from: params.dst, type: ip}
      destination.port: {maybe_from: params.DPT, type: integer, min: 0, max: 65535}
      network.transport:
        maybe_from: params.protocol
        type: text
        spellings: {'1': icmp, '2': igmp, '6': tcp, '17': udp, '47': gre, '50': esp, '51': ah, '58': ipv6-icmp,
          '132': sctp, icmpv6: ipv6-icmp}
        allowed: [tcp, udp, icmp, ipv6-icmp, igmp, gre, esp, ah, sctp]
      user.name:
        maybe_from: [user, params.user, params.USER]
        type: text
        pattern: ^(?![0-9]+\.[0-9])
      http.request.method:
        maybe_from: method
        type: text
        allowed: [GET, POST, PUT, DELETE, HEAD, OPTIONS, PATCH, CONNECT, TRACE, PROPFIND]
      http.response.status_code:
        maybe_from: status
        beside: {status: method}
        type: integer
        min: 100
        max: 599
      http.response.body.bytes:
        maybe_from: bytes
        beside: {bytes: method}
        type: integer
        min: 0
      url.original:
        maybe_from: path
        beside: {path: method}
        type: text
      user_agent.original: {maybe_from: user_agent, type: text}
shape:
  line: {type: text, tokenizer: agent.tokenizers.Syslog5424Decoder}
  priority: {type: integer, from: line}
  facility: {type: integer, from: line}
  severity: {type: text, from: line}
  timestamp: {type: text, from: line}
  host: {type: text, from: line}
  program: {type: text, from: line}
  pid: {type: text, nulls: 0.44, from: line}
  message_id: {type: empty, nulls: 1.0, from: line}
  structured_data: {type: empty, nulls: 1.0, from: line}
  message: {type: text, from: line}
  message_layout: {type: text, nulls: 0.6, from: message, optional: true}
  client: {type: text, nulls: 0.8, from: message, optional: true}
  ident: {type: empty, nulls: 1.0, from: message, optional: true}
  user: {type: text, nulls: 0.8, from: message, optional: true}
  timestamp_2: {type: text, nulls: 0.8, from: message, optional: true}
  method: {type: text, nulls: 0.8, from: message, optional: true}
  path: {type: text, nulls: 0.8, from: message, optional: true}
  protocol: {type: text, nulls: 0.8, from: message, optional: true}
  status: {type: integer, nulls: 0.8, from: message, optional: true}
  bytes: {type: integer, nulls: 0.8, from: message, optional: true}
  referer: {type: empty, nulls: 1.0, from: message, optional: true}
  user_agent: {type: text, nulls: 0.8, from: message, optional: true}
  time: {type: text, nulls: 0.8, from: message, optional: true}
  level: {type: text, nulls: 0.8, from: message, optional: true}
  msg: {type: text, nulls: 0.8, from: message, optional: true}
  ip: {type: text, nulls: 0.8, from: message, optional: true}
proved_on: {records: 25}
