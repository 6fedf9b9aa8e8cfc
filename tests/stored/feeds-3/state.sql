BEGIN TRANSACTION;
CREATE TABLE entries (
    owner TEXT, scope TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (owner, scope, key)
) WITHOUT ROWID;
INSERT INTO "entries" VALUES('feed f','b93604e0','1''a','[["a"],"instant",[1772359235000000000,null],0,{"1772359200000000000":[1772359260000000000,{"mean(temp)":[2,40.3]},{}]},1772359235000000000,[],false]');
INSERT INTO "entries" VALUES('feed f','b93604e0','shared','{"open":1}');
INSERT INTO "entries" VALUES('feed f','failures','the file is listed','yes');
INSERT INTO "entries" VALUES('feed f','health','health','{"started":"2027-01-02T09:34:34.623579Z","last_arrival":"2027-01-02T09:34:35.076736Z","shares":{"":[[0,2],"67e6a3922e90 67e6a3922e90"]},"hook":"e3b0c44298fc1c149afbf4c8996fb924","told":{},"drift":{},"unsent":[]}');
INSERT INTO "entries" VALUES('feed f','messages','position in inbox://in','["472bee17c05aa2e2",2]');
INSERT INTO "entries" VALUES('feed f','messages','records','2');
INSERT INTO "entries" VALUES('feed f','steps','b93604e0','{"number":"1","label":"window","meaning":"6b6fa6d7696ef19f","conditions":"4f53cda18c2baa0c","entry":"99d0f6f82ae2f4a5","window":{"maker":"window cf485454","options":{"time":"ts","size":"1m","by":["sensor"],"compute":{"mean":"mean(temp)"}},"key_paths":[["sensor"]],"masks_before":[],"masks_after":[]}}');
CREATE TABLE failures (
    number INTEGER PRIMARY KEY AUTOINCREMENT, feed TEXT NOT NULL, id TEXT NOT NULL, route TEXT NOT NULL,
    reason TEXT NOT NULL, file TEXT, digest TEXT, is_superseded INTEGER NOT NULL, entry BLOB NOT NULL,
    UNIQUE (feed, id)
);
CREATE TABLE files (
    number INTEGER PRIMARY KEY AUTOINCREMENT, feed TEXT, file TEXT, output TEXT, fate TEXT, report TEXT
);
CREATE TABLE outbox (
    owner TEXT, number INTEGER, output TEXT, place INTEGER, parcel BLOB NOT NULL,
    PRIMARY KEY (owner, number, output, place)
);
CREATE TABLE owners (owner TEXT PRIMARY KEY, id TEXT NOT NULL, number INTEGER NOT NULL);
INSERT INTO "owners" VALUES('feed f','2a480ba99efa42f7af3107d388049d19',1);
CREATE TABLE reasons (
    feed TEXT, id TEXT, route TEXT, output TEXT, step TEXT, text TEXT, count INTEGER, bytes INTEGER,
    PRIMARY KEY (feed, id)
);
CREATE TABLE routed_batches (
    number INTEGER PRIMARY KEY AUTOINCREMENT, route TEXT, token TEXT, file TEXT, events INTEGER, bytes INTEGER
);
CREATE TABLE routed_parcels (
    token TEXT, route TEXT, place INTEGER, parcel BLOB NOT NULL, PRIMARY KEY (token, route, place)
);
CREATE TABLE routes (
    route TEXT PRIMARY KEY, feed TEXT NOT NULL, place TEXT, choice TEXT, shown TEXT,
    events INTEGER NOT NULL DEFAULT 0, bytes INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE settled_failures (feed TEXT, id TEXT, PRIMARY KEY (feed, id)) WITHOUT ROWID;
CREATE TABLE versions (
    pipeline TEXT, number INTEGER, time TEXT, origin TEXT, digest TEXT, text BLOB, PRIMARY KEY (pipeline, number)
);
INSERT INTO "versions" VALUES('p',1,'2027-01-02T09:34:34+00:00','on disk','67e6a3922e90',X'2D2077696E646F773A207B74696D653A2074732C2073697A653A20316D2C2062793A205B73656E736F725D2C20636F6D707574653A207B6D65616E3A206D65616E2874656D70297D7D0A');
CREATE INDEX routed_in_order ON routed_batches (route, number);
CREATE INDEX failures_in_order ON failures (feed);
CREATE INDEX failures_by_reason ON failures (feed, reason);
CREATE INDEX files_in_order ON files (feed);
CREATE INDEX held_files ON files (feed, file) WHERE fate = 'held';
DELETE FROM "sqlite_sequence";
COMMIT;
PRAGMA user_version = 3;
