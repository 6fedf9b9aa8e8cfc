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
names once, and rows as lists:
  input: '{"columns": ["id", "part"], "rows": [[1, "bolt"], [2, "nut"]], "took": 3}'
  first: {id: 1, part: bolt}
  set_aside: [envelope]
names in objects, inside a list of one table:
  input: '{"tables": [{"columns": [{"name": "id"}, {"name": "part"}], "rows": [[1, "bolt"], [2, "nut"]]}]}'
  last: {id: 2, part: nut}
rows with an index beside them:
  input: '{"columns": ["a", "b"], "index": ["r1", "r2"], "data": [[1, 2], [3, 4]]}'
  rows: [[r1, 1, 2], [r2, 3, 4]]
a header row, and a row that is short:
  input: '[["part", "qty"], ["bolt", 1], ["nut"], ["pin", 3]]'
  rows: [[bolt, 1], [pin, 3]]
  failed: ['["nut"]']
a header row in lines:
  input: "[\"part\", \"qty\"]\n[\"bolt\", 1]\n[\"nut\", 2]\n"
  last: {part: nut, qty: 2}
one list a column:
  input: '{"part": ["bolt", "nut", "pin"], "qty": [1, 2, 3]}'
  rows: [[bolt, 1], [nut, 2], [pin, 3]]
one object a column:
  input: '{"part": {"0": "bolt", "1": "nut", "2": "pin"}, "qty": {"0": 1, "1": 2, "2": 3}}'
  last: {key: "2", part: pin, qty: 3}
columns beside a plain member may be one record:
  input: '{"site": "a", "x": [1, 2, 3, 4, 5, 6, 7, 8], "y": [1, 2, 3, 4, 5, 6, 7, 8]}'
  records: 8
  set_aside: [envelope]
  asks: [null]
with an id they are:
  input: '{"id": 7, "x": [1, 2, 3, 4, 5, 6, 7, 8], "y": [1, 2, 3, 4, 5, 6, 7, 8]}'
  records: 1
records keyed by date:
  input: '{"days": {"2024-03-10": {"n": 1}, "2024-03-11": {"n": 2}, "2024-03-12": {"n": 3, "key": "k"}}}'
  rows: [[2024-03-10, 1], [2024-03-11, 2], [2024-03-12, 3, k]]
a few parts that are alike are one record:
  input: '{"billing": {"town": "a"}, "shipping": {"town": "b"}, "home": {"town": "c"}}'
  records: 1
MongoDB's tags:
  input: |
    {"_id": {"$oid": "65f2a"}, "n": {"$numberLong": "12"}, "at": {"$date": {"$numberLong": "-1000"}}}
    {"_id": {"$oid": "65f2b"}, "n": {"$numberLong": "x"}}
  rows: [[65f2a, 12, "1969-12-31T23:59:59.000Z"]]
  failed: ['{"_id": {"$oid": "65f2b"}, "n": {"$numberLong": "x"}}']
DynamoDB's tags:
  input: '{"id": {"S": "007"}, "m": {"M": {"x": {"N": "1.5"}}}, "l": {"L": [{"BOOL": true}]}, "z": {"NULL": true}}'
  rows: [["007", {x: 1.5}, [true], null]]
a key that only looks like a tag:
  input: '{"size": {"S": "small"}, "part": "shirt"}'
  rows: [[{S: small}, shirt]]
Python's words for no number:
  input: |
    {"loss": NaN, "note": "NaN \" NaN", "low": -Infinity}
    {"loss": 1.5, "note": "x", "low": 2}
  rows: [[null, 'NaN " NaN', -Infinity], [1.5, x, 2]]
XML with no root, and a declaration before each:
  input: |
    <?xml version="1.0"?>
    <e><n>1</n></e>
    <?xml version="1.0"?>
    <e><n>2</n></e><e><n>3</n></e>
  rows: [[1], [2], [3]]
records keep their parent's fields, also those that follow them:
  input: |
    <r><g name="A"><i n="1"/><i n="2"/><i n="3"/><note>late</note></g>
    <g name="B"><i n="4"/><i n="5"/><i n="6"/><note>last</note></g></r>
  records: 6
  first: {n: 1, g: {name: A, note: late}}
  last: {n: 6, g: {name: B, note: last}}
  asks: [null]
orders with a few items are the records:
  input: <r><o n="1"><i p="1"/><i p="2"/></o><o n="2"><i p="3"/><i p="4"/></o></r>
  records: 2
fields that an attribute names:
  input: |
    <r><e><Data Name="user">a</Data><Data Name="port">22</Data><Data Name="note"/></e>
    <e><Data Name="user">b</Data><Data Name="port">80</Data><Data Name="note">x</Data></e></r>
  names: [user, port, note]
  rows: [[a, 22, null], [b, 80, x]]
names that are data stay in their list:
  input: <r><e><p name="a">1</p><p name="b">2</p></e><e><p name="c">3</p><p name="d">4</p></e></r>
  names: [p]
nil is null:
  input: <r xmlns:s="http://www.w3.org/2001/XMLSchema-instance"><i><n>1</n></i><i><n s:nil="true"/></i></r>
  rows: [[1], [null]]
a prefix does not rename what follows:
  input: <r xmlns="u"><e><t>0</t></e><e><a:t xmlns:a="u">1</a:t></e><e><t>2</t></e></r>
  names: [t]
  records: 3
attributes that differ only by prefix:
  input: <r xmlns:p="u"><i xmlns="u" p:id="1" id="2"/><i xmlns="u" p:id="3" id="4"/></r>
  first: {"p:id": 1, id: 2}
an entity of an external DTD:
  input: <!DOCTYPE r SYSTEM "r.dtd"><r><i by="M&uuml;ller">caf&eacute;</i><i by="b &amp; c">x</i></r>
  rows: [[Müller, café], [b & c, x]]
one that is unknown is a fault:
  input: <!DOCTYPE r SYSTEM "r.dtd"><r><i by="a">x</i><i by="b">x</i><i by="M&own;ller">y</i></r>
  rows: [[a, x], [b, x]]
  failed: [<i by="M&own;ller">y</i></r>]
a JSON sequence:
  input: "\x1e{\"n\": 1}\n\x1e{\"n\": 2}\n"
  rows: [[1], [2]]
JSON lines with a level, of which one is cut short:
  input: |
    {"at": "2024-03-17T09:00:01Z", "level": "INFO", "n": 1}
    {"at": "2024-03-17T09:00:02Z", "level": "WARN", "n
    {"at": "2024-03-17T09:00:03Z", "level": "INFO", "n": 3}
    {"at": "2024-03-17T09:00:04Z", "level": "ERROR", "n": 4}
  source: {format: jsonl}
  last: {level: ERROR, n: 4}
  failed: ['{"at": "2024-03-17T09:00:02Z", "level": "WARN", "n']
