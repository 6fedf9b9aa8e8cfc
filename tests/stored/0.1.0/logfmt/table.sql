CREATE TABLE "events" (
  "at" TIMESTAMPTZ,
  "level" TEXT,
  "took" BIGINT,
  "msg" TEXT
);
