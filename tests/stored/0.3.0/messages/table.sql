CREATE TABLE "events" (
  "line" TEXT,
  "timestamp" TIMESTAMP,
  "level" TEXT,
  "thread" TEXT,
  "logger" TEXT,
  "message" TEXT,
  "params" JSONB
);
