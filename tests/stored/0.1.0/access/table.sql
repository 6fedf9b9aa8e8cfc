CREATE TABLE "events" (
  "line" TEXT,
  "client" TEXT,
  "ident" TEXT,
  "user" TEXT,
  "timestamp" TIMESTAMPTZ,
  "method" TEXT,
  "path" TEXT,
  "path_path" TEXT,
  "path_query" JSONB,
  "protocol" TEXT,
  "status" BIGINT,
  "bytes" BIGINT,
  "referer" TEXT,
  "user_agent" TEXT
);
