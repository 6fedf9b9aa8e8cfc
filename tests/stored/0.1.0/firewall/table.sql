CREATE TABLE "events" (
  "collector" JSONB,
  "raw" TEXT,
  "priority" BIGINT,
  "facility" BIGINT,
  "severity" TEXT,
  "timestamp" TIMESTAMPTZ,
  "host" TEXT,
  "program" TEXT,
  "pid" BIGINT,
  "message_id" TEXT,
  "structured_data" TEXT,
  "message" TEXT,
  "action" TEXT,
  "src" TEXT,
  "dst" TEXT,
  "dpt" BIGINT,
  "opened" TIMESTAMPTZ
);
