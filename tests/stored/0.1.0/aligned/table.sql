CREATE TABLE "events" (
  "date" DATE,
  "time" TIME,
  "Part" TEXT,
  "Cost" NUMERIC,
  "timestamp" TIMESTAMPTZ
);
