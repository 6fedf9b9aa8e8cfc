BEGIN TRANSACTION;
CREATE TABLE entries (
    owner TEXT, scope TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (owner, scope, key)
) WITHOUT ROWID;
INSERT INTO "entries" VALUES('feed files','2f58fb36','000000000000','bmH+KQrvKCgQ4YE4');
INSERT INTO "entries" VALUES('feed files','2f58fb36','count','1');
INSERT INTO "entries" VALUES('feed files','failures','the file is listed','yes');
INSERT INTO "entries" VALUES('feed files','failures'' batches','5a06dc5573724672a6735666efb519dd/waiting','1');
INSERT INTO "entries" VALUES('feed files','failures'' sources','9db4dd309cb38ca9','{"format":"jsonl"}');
INSERT INTO "entries" VALUES('feed files','folder FOLDER/drop','file 54373734e9757cdbb76a1e99efdcf90d a.jsonl','{"name":"a.jsonl","version":[10175657,80,1798884869221846991,1798884869221846991],"digest":"54373734e9757cdbb76a1e99efdcf90d","count":{"records":2,"last":"22a820d1c98866e5","source":"9db4dd309cb38ca9"},"is_done":true,"has_failed":false,"gone_at":0,"starts":"3f6806a57bae7fb3","was_offered":true}');
INSERT INTO "entries" VALUES('feed files','folder FOLDER/drop','source 9db4dd309cb38ca9','{"format":"jsonl"}');
INSERT INTO "entries" VALUES('feed files','health','health','{"started":"2027-01-02T10:14:30.807141Z","last_arrival":"2027-01-02T10:14:31.521685Z","shares":{"":[[1,2],"2beeac0ca8f8 2beeac0ca8f8"]},"hook":"e3b0c44298fc1c149afbf4c8996fb924","told":{},"drift":{"p":["2beeac0ca8f8",["qty has values in another form."]]},"unsent":[]}');
INSERT INTO "entries" VALUES('feed files','steps','2f58fb36','{"number":"2","label":"dedupe","meaning":"e23ad89df4179076","conditions":"4f53cda18c2baa0c","entry":"a9928e236efea471","window":null}');
INSERT INTO "entries" VALUES('feed log','f15ab26c','000000000000','bmH+KQrvKCgQ4YE4');
INSERT INTO "entries" VALUES('feed log','f15ab26c','count','1');
INSERT INTO "entries" VALUES('feed log','failures','the file is listed','yes');
INSERT INTO "entries" VALUES('feed log','failures'' batches','ea22cd95243b441e881d1e32cb8e80ab/waiting','2');
INSERT INTO "entries" VALUES('feed log','failures'' sources','9db4dd309cb38ca9','{"format":"jsonl"}');
INSERT INTO "entries" VALUES('feed log','file FOLDER/app.log','history','{"finished":[],"since":0,"naming":null}');
INSERT INTO "entries" VALUES('feed log','file FOLDER/app.log','mark','{"offset":80,"fingerprint":"7d254ade2acc6772bbc4d269e3c41d37","head":"54373734e9757cdbb76a1e99efdcf90d","head_length":80,"inode":9995346,"modified":1798884869221891981,"paused_at":80,"count":{"records":0,"last":"","source":"9db4dd309cb38ca9"},"has_records":true,"tail":null}');
INSERT INTO "entries" VALUES('feed log','file FOLDER/app.log','source 9db4dd309cb38ca9','{"format":"jsonl"}');
INSERT INTO "entries" VALUES('feed log','health','health','{"started":"2027-01-02T10:14:30.809030Z","last_arrival":"2027-01-02T10:14:31.671790Z","shares":{"FOLDER/out.csv":[[0,1],"2beeac0ca8f8 ade0158a87a4"],"":[[1,2],"2beeac0ca8f8 2beeac0ca8f8"],"FOLDER/lake.parquet?partition_by=shop":[[0,1],"2beeac0ca8f8 ade0158a87a4"]},"hook":"e3b0c44298fc1c149afbf4c8996fb924","told":{"delivery to FOLDER/later/out.jsonl":{"cause":"held","text":"Its delivery to FOLDER/later/out.jsonl is held up: FOLDER/later/out.jsonl cannot be written: Is a directory.","over":"Its delivery to FOLDER/later/out.jsonl works again.","part":"delivery to FOLDER/later/out.jsonl"}},"drift":{"p":["2beeac0ca8f8",["qty has values in another form."]]},"unsent":[]}');
INSERT INTO "entries" VALUES('feed log','router','ea22cd95243b441e881d1e32cb8e80ab/events','2');
INSERT INTO "entries" VALUES('feed log','router','open','');
INSERT INTO "entries" VALUES('feed log','router','version 2beeac0ca8f8','{"version":"2beeac0ca8f8","fields":null,"masks":[]}');
INSERT INTO "entries" VALUES('feed log','steps','f15ab26c','{"number":"2","label":"dedupe","meaning":"e23ad89df4179076","conditions":"4f53cda18c2baa0c","entry":"a9928e236efea471","window":null}');
INSERT INTO "entries" VALUES('feed log to 678ebd09','route','taken','[2]');
INSERT INTO "entries" VALUES('feed log to b9c3d74f','route','taken','[1]');
CREATE TABLE failures (
    number INTEGER PRIMARY KEY AUTOINCREMENT, feed TEXT NOT NULL, id TEXT NOT NULL, route TEXT NOT NULL,
    reason TEXT NOT NULL, file TEXT, digest TEXT, is_superseded INTEGER NOT NULL, entry BLOB NOT NULL,
    UNIQUE (feed, id)
);
INSERT INTO "failures" VALUES(1,'feed files','8c5dddf97c01483f9da113bf00000000','','5aa3cef5702f','FOLDER/drop/a.jsonl','54373734e9757cdbb76a1e99efdcf90d',0,CAST('{"index":1,"step":"cast","message":"qty: 2.5 is not a whole number; cast to decimal instead","line":2,"input":{"id":2,"shop":"north","qty":"2.5"},"file":"FOLDER/drop/a.jsonl","id":"8c5dddf97c01483f9da113bf00000000","time":"2027-01-02T10:14:31.499+00:00","version":"2beeac0ca8f8","recall":{"reason":"qty: the value is not a whole number; cast to decimal instead","source":"9db4dd309cb38ca9","digest":"54373734e9757cdbb76a1e99efdcf90d"}}' AS BLOB));
INSERT INTO "failures" VALUES(2,'feed log','b12acb1eeaaf4c02bf5bfd2500000000','','5aa3cef5702f','FOLDER/app.log','',0,CAST('{"index":1,"step":"cast","message":"qty: 2.5 is not a whole number; cast to decimal instead","line":2,"input":{"id":2,"shop":"north","qty":"2.5"},"file":"FOLDER/app.log","id":"b12acb1eeaaf4c02bf5bfd2500000000","time":"2027-01-02T10:14:31.664+00:00","version":"2beeac0ca8f8","recall":{"reason":"qty: the value is not a whole number; cast to decimal instead","source":"9db4dd309cb38ca9"}}' AS BLOB));
CREATE TABLE files (
    number INTEGER PRIMARY KEY AUTOINCREMENT, feed TEXT, file TEXT, output TEXT, fate TEXT, report TEXT
);
INSERT INTO "files" VALUES(1,'feed files','FOLDER/drop/a.jsonl',NULL,'loaded','{"file":"FOLDER/drop/a.jsonl","fate":"loaded","why":"","counts":{"received":2,"emitted":1,"failed":1,"dropped":0},"output":null,"time":"2027-01-02T10:14:31.519856Z"}');
CREATE TABLE outbox (
    owner TEXT, number INTEGER, output TEXT, place INTEGER, parcel BLOB NOT NULL,
    PRIMARY KEY (owner, number, output, place)
);
CREATE TABLE owners (owner TEXT PRIMARY KEY, id TEXT NOT NULL, number INTEGER NOT NULL);
INSERT INTO "owners" VALUES('feed log','ea22cd95243b441e881d1e32cb8e80ab',2);
INSERT INTO "owners" VALUES('feed files','5a06dc5573724672a6735666efb519dd',2);
INSERT INTO "owners" VALUES('feed log to b9c3d74f','f2c5bcfa701d4da5844e492accac8865',1);
INSERT INTO "owners" VALUES('feed log to 678ebd09','6c69b6049c2a4cae8b9b5cdb2adb9d05',1);
CREATE TABLE reasons (
    feed TEXT, id TEXT, route TEXT, output TEXT, step TEXT, text TEXT, count INTEGER, bytes INTEGER,
    PRIMARY KEY (feed, id)
);
INSERT INTO "reasons" VALUES('feed files','5aa3cef5702f','',NULL,'cast','qty: the value is not a whole number; cast to decimal instead',1,445);
INSERT INTO "reasons" VALUES('feed log','5aa3cef5702f','',NULL,'cast','qty: the value is not a whole number; cast to decimal instead',1,396);
CREATE TABLE routed_batches (
    number INTEGER PRIMARY KEY AUTOINCREMENT, route TEXT, token TEXT, file TEXT, events INTEGER, bytes INTEGER
);
INSERT INTO "routed_batches" VALUES(3,'3a8e79b7','08f3c0887b7d42fabc041e957f1dda03',NULL,1,381);
CREATE TABLE routed_parcels (
    token TEXT, route TEXT, place INTEGER, parcel BLOB NOT NULL, PRIMARY KEY (token, route, place)
);
INSERT INTO "routed_parcels" VALUES('08f3c0887b7d42fabc041e957f1dda03','3a8e79b7',0,CAST('{"input_name":"FOLDER/app.log","version":"2beeac0ca8f8","runs":[{"records":{"first":0,"inputs":["{\"id\": 1, \"shop\": \"north\", \"qty\": \"1\"}"],"file":"FOLDER/app.log","source":{"format":"jsonl"},"variant":null,"headers":{},"metadata":{},"lines":[1],"numbers":[0],"ordinals":[0],"notes":{},"are_replayed":false},"events":[{"id":1,"shop":"north","qty":1}]}]}' AS BLOB));
CREATE TABLE routes (
    route TEXT PRIMARY KEY, feed TEXT NOT NULL, place TEXT, choice TEXT, shown TEXT,
    events INTEGER NOT NULL DEFAULT 0, bytes INTEGER NOT NULL DEFAULT 0
);
INSERT INTO "routes" VALUES('b9c3d74f','feed log','aa50e128c0212b78','48c6c9950ec6c619','FOLDER/out.csv',0,0);
INSERT INTO "routes" VALUES('678ebd09','feed log','4234d37d2fd40a90','48c6c9950ec6c619','FOLDER/lake.parquet?partition_by=shop',0,0);
INSERT INTO "routes" VALUES('3a8e79b7','feed log','43fb2cbf02bef832','48c6c9950ec6c619','FOLDER/later/out.jsonl',1,381);
CREATE TABLE settled_failures (feed TEXT, id TEXT, PRIMARY KEY (feed, id)) WITHOUT ROWID;
CREATE TABLE versions (
    pipeline TEXT, number INTEGER, time TEXT, origin TEXT, digest TEXT, text BLOB, PRIMARY KEY (pipeline, number)
);
INSERT INTO "versions" VALUES('p',1,'2027-01-02T10:14:30+00:00','on disk','2beeac0ca8f8',CAST('source: {format: jsonl}
steps:
- cast: {field: qty, type: integer}
- dedupe: {fields: [id]}
' AS BLOB));
CREATE INDEX routed_in_order ON routed_batches (route, number);
CREATE INDEX failures_in_order ON failures (feed);
CREATE INDEX failures_by_reason ON failures (feed, reason);
CREATE INDEX files_in_order ON files (feed);
CREATE INDEX held_files ON files (feed, file) WHERE fate = 'held';
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('failures',2);
INSERT INTO "sqlite_sequence" VALUES('files',1);
INSERT INTO "sqlite_sequence" VALUES('routed_batches',3);
COMMIT;
PRAGMA user_version = 3;
