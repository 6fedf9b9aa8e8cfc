milliseconds after a comma are no column:
  input: |
    2024-03-17 09:00:01,120 started the loader
    2024-03-17 09:00:02,045 opened the store
    2024-03-17 09:00:03,871 closed the store
  first: {timestamp: "2024-03-17T09:00:01.120", message: started the loader}
milliseconds after a comma, with a level:
  input: |
    2024-03-17 09:00:01,120 INFO loader: started
    2024-03-17 09:00:02,045 WARN store: slow disk
  last: {timestamp: "2024-03-17T09:00:02.045", level: WARN, tag: store, message: slow disk}
a comma in every message:
  input: |
    2024-03-17 09:00:01 loader started, all well
    2024-03-17 09:00:02 store opened, nothing to mend
    2024-03-17 09:00:03 store closed, all saved
  last: {message: "store closed, all saved"}
a table with times and no header:
  input: |
    2024-03-17 09:00:01,120,north
    2024-03-17 09:00:02,45,south
    2024-03-17 09:00:03,7,north
  rows: [["2024-03-17T09:00:01", 120, north], ["2024-03-17T09:00:02", 45, south], ["2024-03-17T09:00:03", 7, north]]
a table with times, levels and no header:
  input: |
    2024-03-17 09:00:01,INFO,"started, all well",12
    2024-03-17 09:00:02,WARN,slow disk,340
    2024-03-17 09:00:03,INFO,closed,7
  first: {column_2: INFO, column_3: "started, all well", column_4: 12}
a table between blanks, with times and a header:
  input: |
    start bytes action
    1710666001 120 ACCEPT
    1710666002 45 REJECT
    1710666003 7 ACCEPT
  names: [start, bytes, action]
a message between bars may hold a bar:
  input: |
    2024-03-17 09:00:01|loader|read the first file
    2024-03-17 09:00:02|store|ran sort | uniq on it
    2024-03-17 09:00:03|store|wrote the last file
    2024-03-17 09:00:04|loader|has nothing to do
  source: {format: lines}
  records: 4
padded levels are no fixed columns:
  input: |
    2024-03-17 09:00:01  INFO   loader has started
    2024-03-17 09:00:02  ERROR  store is not there
    2024-03-17 09:00:03  INFO   loader tries again
  last: {level: INFO, message: loader tries again}
a trace joins its record:
  input: |
    2024-03-17 09:00:01 INFO loader: started
    2024-03-17 09:00:02 ERROR loader: failed
    Traceback (most recent call last):
      File "load.py", line 4, in main
    KeyError: 'depot'
    2024-03-17 09:00:03 INFO loader: stopped
  records: 3
levels with no time:
  input: |
    INFO loader has started
    WARN the disk is slow
    INFO loader has stopped
  last: {level: INFO, message: loader has stopped}
a bracket and no time or level:
  input: |
    [loader] has started on time
    [store] found the disk slow
    [loader] has stopped
  last: {context: loader, message: has stopped}
names from keys, places and looks:
  input: |
    2024-03-17 09:00:01 INFO [worker-1] shop.Orders load.py:14 - order saved
    2024-03-17 09:00:02 WARN [main] shop.Stock count.py:220 - stock is low
    2024-03-17 09:00:03 INFO [worker-2] shop.Orders load.py:14 - order saved
  last: {thread: worker-2, logger: shop.Orders, file: load.py, line_number: 14, message: order saved}
a program with and without its process:
  input: |
    2024-03-17 09:00:01 INFO loader[412]: started the run
    2024-03-17 09:00:02 WARN kernel: disk is slow
    2024-03-17 09:00:03 INFO loader[412]: ended the run
  last: {program: loader, pid: 412, message: ended the run}
an address in the header:
  input: |
    2024-03-17 09:00:01 192.0.2.7 INFO signed in
    2024-03-17 09:00:02 192.0.2.9 WARN wrong password
  last: {ip: 192.0.2.9, level: WARN}
syslog:
  input: |
    Mar 17 09:00:01 gate1 cron[812]: ran the job, twice
    Mar 17 09:00:02 gate1 sshd[27]: session opened, no key
  last: {host: gate1, program: sshd, pid: 27}
  asks: [timestamp]
CEF is no table between bars:
  input: |
    CEF:0|Example|Gate|2.1|boot|Started|1|src=192.0.2.12
    CEF:0|Example|Gate|2.1|halt|Stopped|3|src=192.0.2.13
  last: {signature_id: halt, src: 192.0.2.13}
an access log is no table between blanks:
  input: |
    192.0.2.5 - - [19/Sep/2023:10:00:01 +0200] "GET /a HTTP/1.1" 200 512
    192.0.2.6 - - [19/Sep/2023:10:00:02 +0200] "GET /b HTTP/1.1" 404 0
  last: {client: 192.0.2.6, status: 404}
pairs between commas are no table:
  input: |
    part=bolt,count=40,depot=north
    part=nut,count=25,depot=south
  source: {format: keyvalue}
  last: {part: nut, count: 25}
prose:
  input: |
    The loader started a little late this morning
    Nothing was left in the queue, so it stopped
    The store was checked and found to be sound
  source: {format: lines}
  records: 3
a name after a colon that a sign follows is no message:
  input: |
    2024-03-17 09:00:01 INFO:shop:[main] order taken at the desk
    2024-03-17 09:00:02 WARN:store:[pool] shelf is nearly empty
    2024-03-17 09:00:03 INFO:shop:[main] order sent to the dock
  first: {level: INFO, message: order taken at the desk}
a bracket with keys after the program is still header:
  input: |
    2024-03-17 09:00:01 INFO shop: [pid 12:tid 7] order taken at the desk
    2024-03-17 09:00:02 WARN store: [pid 13:tid 8] shelf is nearly empty
    2024-03-17 09:00:03 INFO shop: [pid 12:tid 9] order sent to the dock
  first: {pid: 12, tid: 7, message: order taken at the desk}
a second bracket after the program is part of the message:
  input: |
    2024-03-17 09:00:01 INFO shop: [main] [cart] order taken at the desk
    2024-03-17 09:00:02 WARN store: [pool] [shelf] stock is nearly out
    2024-03-17 09:00:03 INFO shop: [main] [cart] order sent to the dock
  first: {message: "[cart] order taken at the desk"}
labelled tab-separated values:
  input: "host:192.0.2.1\treq:GET /a:b\tsize:12\nhost:192.0.2.2\tsize:7\treq:GET /\n"
  source: {format: ltsv}
  first: {host: 192.0.2.1, req: "GET /a:b", size: 12}
Zeek names its fields in a comment:
  input: "#separator \\x09\n#fields\tuid\tid.orig_p\tproto\n#types\tstring\tport\tenum\nCq0\t50100\ttcp\nCw1\t-\tudp\n"
  rows: [[Cq0, 50100, tcp], [Cw1, null, udp]]
  set_aside: [directive, directive]
NULs that rotation has left:
  input: "\0\0\0\0\0\0\0\02024-03-17 09:00:01 INFO started\n2024-03-17 09:00:02 WARN slow disk\n"
  first: {timestamp: "2024-03-17T09:00:01", message: started}
a narrow space before pm:
  input: "13/10/2023, 9:11\u202fam - hall booked\n13/10/2023, 3:45\u202fpm - chairs set\n14/10/2023, 7:02\u202fpm - all done\n"
  last: {timestamp: "2023-10-14T19:02:00"}
a trace below key=value lines:
  input: |
    level=info job=load n=3
    level=error job=load n=4
    Traceback (most recent call last):
      File "m.py", line 4, in run
    ZeroDivisionError: division by zero
    level=info job=load n=5
  rows:
    - [info, load, 3]
    - [error, load, 4, "Traceback (most recent call last):\n  File \"m.py\", line 4, in run\nZeroDivisionError: division by zero"]
    - [info, load, 5]
