JSON lines are no table:
  input: |
    {"id":1,"part":"bolt"}
    {"id":2,"part":"nut"}
  source: {format: jsonl}
a damaged first line of JSON:
  input: |
    {"id": 1, "part":
    {"id": 2, "part": "nut"}
    {"id": 3, "part": "pin"}
  failed: ['{"id": 1, "part":']
  records: 3
lines of JSON arrays:
  input: |
    [1, "bolt"]
    [2, "nut"]
  source: {wrap: value}
  rows: [[[1, bolt]], [[2, nut]]]
a small list in a larger object is no envelope:
  input: '{"depot": "north", "keeper": "the stores office", "note": "counted by hand in March", "bins": [{"n": 1}]}'
  records: 1
a list called data needs less:
  input: '{"depot": "north", "keeper": "the stores office", "data": [{"n": 1}, {"n": 2}, {"n": 3}]}'
  records: 3
  set_aside: [envelope, envelope]
a log in brackets is no JSON:
  input: |
    [2024-03-17 09:00:01] INFO started the loader
    [2024-03-17 09:00:02] WARN found a slow disk
  source: {format: lines}
one XML record:
  input: <stock><item><id>1</id><part>bolt</part></item></stock>
  source: {record_path: [stock, item]}
  rows: [[1, bolt]]
XML records are the outer of two repeating elements:
  input: |
    <orders>
      <order id="1"><line>bolt</line><line>nut</line></order>
      <order id="2"><line>pin</line></order>
    </orders>
  rows: [[1, [bolt, nut]], [2, [pin]]]
a priority in angle brackets is no XML:
  input: |
    <13>1 2024-03-17T09:00:01Z gate1 cron 812 - - ran the job
    <14>1 2024-03-17T09:00:02Z gate1 cron 812 - - ran it again
  last: {priority: 14, message: ran it again}
a W3C log:
  input: |
    #Software: a web server
    #Fields: c-ip cs-method sc-status
    192.0.2.4 GET 200
    192.0.2.5 POST -
  rows: [[192.0.2.4, GET, 200], [192.0.2.5, POST, null]]
  set_aside: [directive]
numbers with a few values of other types:
  input: '[{"n":1},{"n":2},{"n":3},{"n":4},{"n":5},{"n":6},{"n":7},{"n":"NA"},{"n":"NA"},{"n":"NA"}]'
  types: [integer]
a header with no records:
  input: "id,part\n"
  shape: {id: {type: empty}, part: {type: empty}}
