CREATE TABLE "events" (
  "@timestamp" TIMESTAMPTZ,
  "message" TEXT,
  "log" JSONB,
  "event" JSONB,
  "host" JSONB,
  "process" JSONB,
  "source" JSONB,
  "destination" JSONB,
  "network" JSONB,
  "user" JSONB,
  "http" JSONB,
  "url" JSONB,
  "user_agent" JSONB,
  "unmapped" JSONB
);
