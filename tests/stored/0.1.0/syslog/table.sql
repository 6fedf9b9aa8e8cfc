CREATE TABLE "events" (
  "line" TEXT,
  "timestamp" TIMESTAMP,
  "host" TEXT,
  "program" TEXT,
  "pid" BIGINT,
  "message" TEXT
);
