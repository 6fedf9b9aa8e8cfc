BEGIN TRANSACTION;
CREATE TABLE entries (
    owner TEXT, scope TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (owner, scope, key)
) WITHOUT ROWID;
INSERT INTO "entries" VALUES('pipeline p','7b84ed50','','{"held": [{"dict": [["n", 1], ["who", "desk-7"]]}, {"dict": [["n", 2], ["who", "***"]]}]}');
INSERT INTO "entries" VALUES('pipeline p','7b84ed50','holds back','state by name');
INSERT INTO "entries" VALUES('pipeline p','steps','7b84ed50','{"number":"2","label":"node (hold.Hold)","meaning":"ed1ff5021ce066fb","conditions":"4f53cda18c2baa0c","entry":"bc755299b6001ae6","window":null,"node":{"maker":"node 09ab86f7","is_masked_later":false}}');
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
INSERT INTO "owners" VALUES('pipeline p','ce73fa81a1124b719aecaf8586a2f324',1);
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
INSERT INTO "versions" VALUES('p',1,'2027-01-02T14:29:35+00:00','on disk','3b2e2688e86b',X'2D207377697463683A0A20202D207768656E3A206E203E20310A2020202073746570733A0A202020202D206D61736B3A207B6669656C64733A2077686F7D0A2D206E6F64653A207B6E616D653A20686F6C642C206F7074696F6E733A207B73697A653A20337D7D0A');
CREATE INDEX routed_in_order ON routed_batches (route, number);
CREATE INDEX failures_in_order ON failures (feed);
CREATE INDEX failures_by_reason ON failures (feed, reason);
CREATE INDEX files_in_order ON files (feed);
CREATE INDEX held_files ON files (feed, file) WHERE fate = 'held';
DELETE FROM "sqlite_sequence";
COMMIT;
PRAGMA user_version = 3;
