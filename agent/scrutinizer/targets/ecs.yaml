# Core fields of the Elastic Common Schema, as a target. The fields' names are that schema's; the words are ours.
# docs/targets.md explains the x- keywords. In x-names, `a|b` is either word, and `a?` may be left out.
title: ECS
x-sparse: true
properties:
  "@timestamp":
    type: string
    format: date-time
    description: When the event happened.
    x-headers-only: true
    x-names:
      - zoned timestamp
      - event|log? timestamp|time|datetime|ts
      - event|log? date
      - creation|created|generated|logged|receive|received|request time|at|timestamp?
      - time created|generated|local|iso8601|stamp
      - t|rt
  message:
    type: string
    description: The event in words, for people to read.
    x-headers-only: true
    x-names:
      - log|event|short? message|msg
      - text payload?
      - detail
  log:
    properties:
      level:
        type: string
        pattern: "^[A-Za-z]"
        description: How serious the event is, in the log's own word.
        examples: [info, WARN, error]
        x-headers-only: true
        x-names:
          - log? level|lvl name?
          - log|error? severity text|name?
        x-meanings: [log_level]
      logger:
        type: string
        description: The class, module or channel that wrote the event.
        x-headers-only: true
        x-names:
          - logger name?
  event:
    properties:
      action:
        type: string
        pattern: "[A-Za-z]"
        description: What was done, in the source's own word.
        examples: [deny, UserLoggedIn]
        x-headers-only: true
        x-names:
          - event|device? action|act
          - operation name?
          - event name
      code:
        type: string
        pattern: '^(?![0-9a-fA-F]{8}-)'  # a UUID tells events apart, not their kinds
        description: The source's number or code for this kind of event.
        examples: ["4625", MY-013169]
        x-headers-only: true
        x-names:
          - event code|id
          - signature id
          - message|msg code
          - {name: code, type: text}
          - {name: code, unless: destination.ip, ask: true}  # in a packet, it is ICMP's
      category:
        type: string
        description: The broad kind of event. It is given only where the message says it.
        x-phrases:
          authentication: [authentication, authentication failure, authentication failed, failed password,
            accepted password, failed publickey, accepted publickey, failed keyboard-interactive/pam,
            accepted keyboard-interactive/pam, failed none, incorrect password, incorrect password attempt,
            incorrect password attempts, invalid password, wrong password, invalid user, login, logon, logged in,
            login failed, login failure, login attempt, login succeeded, login successful, failed login,
            successful login, logon failure, user login, user logged in,
            failed to log in, failed to log on, failed su, successful su]
      outcome:
        type: string
        enum: [success, failure, unknown]
        description: Whether what was tried worked. It is given only where the event says it.
        x-headers-only: true
        x-names:
          - outcome
          - success|succeeded|successful
          - {name: "result|res status?", type: text}  # result: true may be any answer
          - {name: status, type: text}
        x-spellings: {succeeded: success, successful: success, ok: success, "true": success, "yes": success,
          failed: failure, fail: failure, "false": failure, "no": failure}
        x-phrases:
          success: [accepted password, accepted publickey, accepted keyboard-interactive/pam, succeeded, successful,
            successfully]
          failure: [failed, authentication failure, login failure, logon failure, unsuccessful, incorrect password,
            incorrect password attempt, incorrect password attempts, invalid password, wrong password]
      original:
        type: string
        description: The whole record, as it came.
        x-headers-only: true
        x-names: [line|raw]
  host:
    properties:
      name:
        type: string
        description: The machine on which the event happened.
        x-headers-only: true
        x-names:
          # In an event about a connection or a request, a host may as well be the other side, or the site.
          - {name: host|hostname, unless: source.ip, type: text}
          - {name: host, beside: event.original, type: text}
          - {name: host, beside: process.name}
          - computer|machine|device|dev name
          - computer|dvchost
          - {name: host|hostname, ask: true}
  process:
    properties:
      name:
        type: string
        description: The program that wrote the event.
        x-headers-only: true
        x-names: [program|process|proc|app name, program|process|comm, syslog identifier]
      pid:
        type: integer
        minimum: 0
        description: The number of the process that wrote the event.
        x-headers-only: true
        x-names: [pid, process|proc id]
      executable:
        type: string
        description: The path of that program's file.
        x-headers-only: true
        x-names: [exe|executable]
      command_line:
        type: string
        description: The command that was run, with its arguments.
        x-headers-only: true
        x-names: [command|cmd line, command]
      thread:
        properties:
          name:
            type: string
            pattern: "[A-Za-z]"
            description: The thread that wrote the event.
            x-headers-only: true
            x-names:
              - thread name?
  source:
    properties:
      ip:
        type: string
        format: ip
        description: The address that opened the connection, or sent the packet.
        x-names:
          - id? src|source|orig ip|addr|address|host|h? addr|address?
          - http? request|req? client ip|addr|address|host? addr|address?
          - http? request|req? remote|peer|caller ip|addr|address|host? addr|address?
          - saddr|rhost|rip|cip
          - from ip|addr|address|host?
          - {name: "ip addr|address?", beside: http.request.method}
          - {name: "ip addr|address?", beside: user.name}
          - {name: addr, beside: user.name}
          - {name: ip|ipaddr|ipaddress|addr|address|endpointaddress|sip, ask: true}
      port:
        type: integer
        minimum: 0
        maximum: 65535
        description: The port at that address.
        x-names:
          - id? src|source|orig ip|addr|address? port|p
          - spt|sport|rport|cport
          - {name: "request|req? client|remote|peer|caller|from|rhost ip|addr|address? port", beside: source.ip}
          - {name: "ip? port", beside: source.ip, ask: true}
      mac:
        type: string
        description: The hardware address of the sender.
        x-names:
          - src|source|client mac addr|address?
          - smac
          - mac src|source
      bytes:
        type: integer
        minimum: 0
        description: How many bytes went from the source to the destination.
        x-names:
          - src|source|orig|client bytes
          - bytes from src|source|client
          - bytes to server
          - {name: "sent byte|bytes?", beside: destination.ip}
          - {name: bytes sent, beside: destination.ip}
  destination:
    properties:
      ip:
        type: string
        format: ip
        description: The address that was connected to, or that the packet was for.
        x-names:
          - id? dst|dest|destination|resp ip|addr|address|host|h? addr|address?
          - http? request? server|target ip|addr|address addr|address?
          - daddr|dip
          - {name: "to ip|addr|address|host?", beside: source.ip}
      port:
        type: integer
        minimum: 0
        maximum: 65535
        description: The port at that address.
        x-names:
          - id? dst|dest|destination|resp|server|target ip|addr|address? port|p
          - dpt|dport
          - {name: to port, beside: source.ip}
      mac:
        type: string
        description: The hardware address of the receiver.
        x-names:
          - dst|dest|destination mac addr|address?
          - dmac
          - mac dst|dest
      bytes:
        type: integer
        minimum: 0
        description: How many bytes went from the destination to the source.
        x-names:
          - dst|dest|destination|resp|server bytes
          - bytes from dst|dest|destination|server
          - bytes to client
          - {name: "rcvd|received byte|bytes?", beside: destination.ip}
          - {name: bytes rcvd|received, beside: destination.ip}
  network:
    properties:
      transport:
        type: string
        enum: [tcp, udp, icmp, ipv6-icmp, igmp, gre, esp, ah, sctp]
        description: The protocol above IP. Its number becomes its name.
        x-names:
          - ip|network? transport|proto|protocol id|name|number?
        x-spellings: {"1": icmp, "2": igmp, "6": tcp, "17": udp, "47": gre, "50": esp, "51": ah, "58": ipv6-icmp,
          "132": sctp, icmpv6: ipv6-icmp}
      protocol:
        type: string
        pattern: "^[A-Za-z]"
        description: The protocol that the applications speak.
        examples: [http, dns]
        x-names: [app|application proto|protocol]
  user:
    properties:
      name:
        type: string
        pattern: '^(?![0-9]+\.[0-9])'  # as in user=0.08, which is a time
        description: The account that the event is about, or that acted.
        x-names:
          - user name?
          - src|source|remote|client|auth|cs|target user name?
          - suser|acct
          - account|login name
          - {name: login, ask: true}
      id:
        type: string
        description: The number or other key of that account.
        x-headers-only: true
        x-names: [user id, {name: uid, beside: process.pid}]
      email:
        type: string
        pattern: "@"
        description: The email address of that account.
        x-names:
          - user email|mail address?
  http:
    properties:
      request:
        properties:
          method:
            type: string
            enum: [GET, POST, PUT, DELETE, HEAD, OPTIONS, PATCH, CONNECT, TRACE, PROPFIND]
            description: The verb of the HTTP request.
            x-names:
              - http? http|request|req|cs? method|verb
            x-meanings: [http_method]
          referrer:
            type: string
            description: The page that the request came from.
            x-names:
              - http? http|request|req|cs? referer|referrer|refer
      response:
        properties:
          status_code:
            type: integer
            minimum: 100
            maximum: 599
            description: The status that the HTTP server answered with.
            x-names:
              - http|response|res|resp|sc|downstream status code?
              - http request|response status code?
              - http|response code
              - {name: "status code?", beside: http.request.method}
          body:
            properties:
              bytes:
                type: integer
                minimum: 0
                description: The size of the response's body.
                x-names:
                  - body bytes sent?
                  - http? request? http|response|resp|sc bytes|size|length
                  - {name: "bytes|size sent?", beside: http.request.method}
  url:
    properties:
      original:
        type: string
        description: The URL or path that was asked for, as it was written.
        x-names:
          - http? request? http|request|req url|uri|path|target
          - {name: "cs? url|uri stem?", beside: http.request.method}
          - {name: path, beside: http.request.method}
          - url|uri
      domain:
        type: string
        description: The host that the request names.
        x-names: [http|request|virtual|cs host|hostname, vhost]
  user_agent:
    properties:
      original:
        type: string
        description: The client's description of itself, as it was sent.
        x-names:
          - http? http|request|req|cs? user agent
          - request client application
          - ua
        x-meanings: [user_agent]
  dns:
    properties:
      question:
        properties:
          name:
            type: string
            pattern: '^(?![A-Z]+$)[\w*.-]+$'  # capitals alone are a record's type
            description: The name that was looked up.
            x-names:
              - dns query|question|rrname|qname name?
              - qname
              - query|question name
              - {name: query, beside: source.ip}
          type:
            type: string
            description: The type of record that was asked for.
            examples: [A, AAAA, MX]
            x-names:
              - dns rrtype|qtype
              - dns query|question type
              - qtype name?
      response_code:
        type: string
        description: How the lookup ended.
        examples: [NOERROR, NXDOMAIN]
        x-names:
          - dns? rcode name?
  rule:
    properties:
      name:
        type: string
        description: The rule, policy or signature that the event matched.
        x-names: [rule|policy name, alert signature, rule|policy|signature]
      id:
        type: string
        description: The number or other key of that rule.
        x-names: [rule|policy id|number, alert signature id]
