CREATE TABLE "events" (
  "client" TEXT,
  "time" TIMESTAMPTZ,
  "method" TEXT,
  "status" BIGINT,
  "bytes" BIGINT,
  "browser" TEXT,
  "os" TEXT,
  "is_bot" BOOLEAN,
  "path" TEXT,
  "failed" BOOLEAN,
  "office" TEXT,
  "country" TEXT,
  "town" TEXT,
  "latitude" NUMERIC,
  "longitude" NUMERIC
);
