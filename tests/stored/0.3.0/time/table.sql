CREATE TABLE "events" (
  "start" TIMESTAMPTZ,
  "end" TIMESTAMPTZ,
  "sensor" TEXT,
  "used" BIGINT,
  "on_s" NUMERIC
);
