CREATE TABLE "events" (
  "receipt" TEXT,
  "date" DATE,
  "amount" NUMERIC,
  "unmapped" JSONB
);
