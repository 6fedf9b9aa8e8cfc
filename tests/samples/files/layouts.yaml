a sign is no punctuation:
  input: |
    2024-01-05 10:00:00 freezer1 -18.5 INFO door closed
    2024-01-05 10:01:00 freezer1 -17.5 INFO door is open
  first: {field: freezer1, number: -18.5, level: INFO, message: door closed}
a status and a port get no false names:
  input: |
    2024-01-05 10:00:00 INFO [200] 192.0.2.1:5000 served the page
    2024-01-05 10:01:00 INFO [404] 192.0.2.2:5001 found no page
  last: {number: 404, ip: 192.0.2.2, port: 5001, pid: (absent), line_number: (absent)}
a level is known by its fellows:
  input: |
    2024-01-05 10:00:00 [25] LOG: ready for work
    2024-01-05 10:00:01 [25] LOCATION: in the main loop
    2024-01-05 10:00:02 [25] LOG: done with it
    2024-01-05 10:00:03 [25] LOCATION: near the end
  last: {level: LOCATION, message: near the end}
a message's first word is no level:
  input: |
    2024-01-05 10:00:00 INFO ready for work
    2024-01-05 10:00:01 WARN disk is slow
    2024-01-05 10:00:02 INFO done with it
    2024-01-05 10:00:03 Stopping the loop
  last: {level: (absent), message: Stopping the loop}
two programs with one form of time:
  input: |
    2024/01/05 10:00:00 listening on port 80
    2024/01/05 10:00:01 [warn] disk is slow
    2024/01/05 10:00:02 stopped listening
    2024/01/05 10:00:03 [error] disk is gone
  first: {layout: layout_2, message: listening on port 80}
  last: {layout: layout_1, level: error, message: disk is gone}
plain text after a whole message is a record:
  input: |
    2024-01-05 10:00:00 INFO ready for work
    2024-01-05 10:00:01 INFO disk is fine
    Server listens on port 80
  last: {layout: text, message: Server listens on port 80, params: {port: 80}}
  asks: [null]
text after a colon goes on from it:
  input: |
    2024-01-05 10:00:00 INFO ready for work
    2024-01-05 10:00:01 INFO the peer said:
    Closing down now
  source: {joins: continuations}
  records: 2
a slow-query log whose second record has no time:
  input: |
    # Time: 2024-01-05T10:00:00Z
    # Client: app [192.0.2.1]
    # Query_time: 2.5  Rows_sent: 1
    select 1;
    # Client: app [192.0.2.2]
    # Query_time: 3.5  Rows_sent: 2
    select 2;
    # Time: 2024-01-05T10:00:09Z
    # Client: app [192.0.2.3]
    # Query_time: 4.5  Rows_sent: 3
    select 3;
  records: 3
  first: {timestamp: "2024-01-05T10:00:00Z", params: {client_value: app, client: 192.0.2.1, query_time: 2.5, rows_sent: 1, sql: select 1;}}
a level on each record's second line:
  input: |
    Jan 05, 2024 10:00:00 AM shop.Main start
    INFO: Server is up
    Jan 05, 2024 10:00:01 AM shop.Main stop
    SEVERE: Server is down
  records: 2
a short log with a trace is no table:
  input: "2024-01-05 10:00:00\tERROR\tit failed\nmain.run\n\t/app/main.go:12\n"
  records: 1
a trace whose lines open with a bracket or a hash:
  input: |
    [2024-01-05 10:00:00] ERROR it crashed
    [0x7f01] frame_a+0x10
    [0x7f02] frame_b+0x11
    [0x7f03] frame_c+0x12
    #0 /srv/a.php(12): handle()
    #1 {main}
  records: 1
  first: {level: ERROR}
messages with no header keep their first line:
  input: |
    server starting
    listening on 10.0.0.1:80
    accepted 10.0.0.2:5000 as 7
    closed 7 after 12ms
  records: 4
  last: {params: {closed: 7, after: 12ms, after_ms: 12}}
positional values behind syslog:
  input: |
    <14>1 - lb1 proxy 8 - - 192.0.2.1:4010 [05/Jan/2024:10:00:00.482] web app/s1 0/1/-1 200 "GET /a HTTP/1.1"
    <14>1 - lb1 proxy 8 - - 192.0.2.2:4011 [05/Jan/2024:10:00:01.482] web app/s2 0/2/21 404 "PUT /b HTTP/1.1"
  first: {message_layout: proxy, client_address: 192.0.2.1, client_port: 4010, status: 200, field_3: s1, number_3: -1, method: GET, path: /a}
CSV behind syslog, with an address after a time:
  input: |
    <14>1 - fw1 - - - - 1,2024/01/05 10:00:00,192.0.2.1,0011,allow,443
    <14>1 - fw1 - - - - 1,2024/01/05 10:00:01,192.0.2.2,0012,"allow, log",80
  last: {timestamp_2: "2024-01-05T10:00:01", ip: 192.0.2.2, number_2: "0012", field: "allow, log", number_3: 80}
an access log with a moved field:
  input: |
    192.0.2.1 [05/Jan/2024:10:00:00 +0000] "GET /a HTTP/1.1" 200 610 "shop one"
    192.0.2.2 [05/Jan/2024:10:00:01 +0000] "GET /b HTTP/1.1" 404 - "-"
  last: {client: 192.0.2.2, path: /b, status: 404, bytes: null, field: null}
an access log with added fields:
  input: |
    192.0.2.1 - - [05/Jan/2024:10:00:00 +0000] "GET /a HTTP/1.1" 200 6 "-" "curl/8" "192.0.2.9" rt=0.5
    192.0.2.2 - - [05/Jan/2024:10:00:01 +0000] "GET /b HTTP/1.1" 404 7 "-" "curl/8" "-" rt=1.5
  first: {status: 200, ip: 192.0.2.9, rt: 0.5}
Docker's parts and its line breaks:
  input: |
    {"log": "{\"ms\":", "stream": "stdout", "time": "2024-01-05T10:00:00Z"}
    {"log": "{\"ms\": 1}\n", "stream": "stderr", "time": "2024-01-05T10:00:01Z"}
    {"log": " 12}\n", "stream": "stdout", "time": "2024-01-05T10:00:02Z"}
  records: 2
  first: {time: "2024-01-05T10:00:00Z", ms: 12}
a padded line in a cell:
  input: |
    {"text": " 192.0.2.1 - - [05/Jan/2024:10:00:00 +0000] \"GET /a HTTP/1.1\" 200 6\n"}
  first: {client: 192.0.2.1, bytes: 6}
a bare priority before pairs:
  input: |
    <189>action=deny port=23
    <190>action=allow port=80
  first: {severity: notice, action: deny, port: 23}
JSON after a topic:
  input: |
    hall/1/heat {"at": "2024-01-05T10:00:00Z", "c": -4.5}
    hall/2/heat {"at": "2024-01-05T10:01:00Z", "c": -3.5}
  first: {topic: hall/1/heat, c: -4.5}
an audit record's epoch is its time, and its arguments are hexadecimal:
  input: |
    type=SYSCALL msg=audit(1710407702.260:300): a0=10 pid=700
    type=SYSCALL msg=audit(1710407703.260:301): a0=11 pid=701
  first: {timestamp: "2024-03-14T09:15:02.260Z", serial: 300, a0: "10", pid: 700}
bare keys beside quoted blanks:
  input: |
    note="all well" cached n=1
    note=none cached n=2
  last: {note: none, cached: true, n: 2}
bare keys that may be part of a value:
  input: |
    dyno=d1 cached load=2.41
    dyno=d2 cached load=2.410
  first: {dyno: d1, cached: true, load: 2.41}
  asks: [null]
an unquoted sentence is no row of keys:
  input: |
    user=u1 msg=no such user
    user=u2 msg=bad password
  first: {msg: no such user}
a W3C log that says its times are local:
  input: |
    #Time Format: Local
    #Fields: date time action
    2024-01-05 10:00:00 DROP
  set_aside: [directive]
  first: {timestamp: "2024-01-05T10:00:00"}
a value of two words beside a quoted one:
  input: |
    id=1 state=on hold note="a b"
    id=2 state=on hold note="c d"
  first: {state: on hold}
  asks: [null]
a reading after the time is no offset:
  input: |
    2024-01-05 10:00:00 -10 WARN reading taken
    2024-01-05 10:01:00 -11 WARN reading taken
    2024-01-05 10:02:00 -12.5 INFO reading taken
  first: {timestamp: "2024-01-05T10:00:00", number: -10}
  last: {number: -12.5}
an offset after the time is one:
  input: |
    2024-01-05 10:00:00 -03 WARN reading taken
    2024-01-05 10:01:00 -03 INFO reading taken
  first: {timestamp: "2024-01-05T10:00:00-03:00"}
klog is not positional:
  input: |
    I0105 10:00:00.198864    1234 pods.go:130] "Pod added" pod="a/b" node="n1"
    W0105 10:00:01.198864    1234 pods.go:931] "Pod lost" pod="a/c" node="n2"
  last: {level: W, timestamp: "0105 10:00:01.198864", node: n2}
  asks: [timestamp]
a level as one letter before a slash:
  input: |
    E/loader( 720): lost the disk again
    D/store( 473): opened the shelf
  first: {level: E, program: loader, pid: 720, message: lost the disk again}
a sentence's first word is no level behind syslog:
  input: |
    <14>1 - h1 clock 8 - - System clock wrong by 0.5 seconds
    <14>1 - h1 clock 8 - - System clock wrong by 1.5 seconds
  first: {level: (absent)}
the services of a composed log keep their own records:
  input: |
    web-1  | 2024-01-05 10:00:00 INFO served 34 rows
    db-1   | 1:M 05 Jan 2024 10:00:01.112 * saved it all
    web-1  | 2024-01-05 10:00:02 WARN served 2 rows
    db-1   | done
  records: 4
  first: {program: web-1, level: INFO, params: {served: 34}}
a time alone on its line:
  input: |
    2024-01-05T10:00:00+01:00
    Thread 1 has advanced
    2024-01-05T10:00:09+01:00
    Errors in file /srv/a.trc
    Check it soon
  last: {timestamp: "2024-01-05T10:00:09+01:00", params: {file: /srv/a.trc}}
  records: 2
a record's time need not be in its first line:
  input: |
    Name: p1
    Date: 2024-01-05 10:00:00
    Qty: 4

    Name: p2
    Date: 2024-01-06 10:00:00
    Qty: 5
  first: {params: {name: p1, date: "2024-01-05 10:00:00", qty: 4}}
  records: 2
a container's errors are records of their own:
  input: |
    2024-01-05T10:00:00Z stderr F Error: peer 1 refused
    2024-01-05T10:00:01Z stderr F Error: peer 2 refused
    2024-01-05T10:00:01Z stderr F     at connect (net.js:12)
  records: 2
a table of states is no log:
  input: |
    host state updated
    web1 running 12
    web2 stopped 4
    web3 running 7
  names: [host, state, updated]
rows with a sentence beside figures are no log:
  input: |
    1, Paid to shop, 1.50
    2, Sent by post, 2.50
    3, Paid to desk, 4.25
  source: {format: delimited}
a table's cell has no priority:
  input: |
    id,item
    1,<1> apples
    2,<2> pears
  rows: [[1, <1> apples], [2, <2> pears]]
a word that runs into the date:
  input: |
    raft2024/01/05 10:00:00 INFO: node became leader
    raft2024/01/05 10:00:01 WARN: node lost its lead
  first: {timestamp: "2024-01-05T10:00:00", level: INFO}
a message that mostly opens with an address:
  input: |
    2024-01-05 10:00:00 info: init of the cache
    2024-01-05 10:00:01 info: 192.0.2.1 asked for a name
    2024-01-05 10:00:02 info: 192.0.2.2 asked for a name
    2024-01-05 10:00:03 info: 192.0.2.3 asked for a name
  first: {message: init of the cache}
