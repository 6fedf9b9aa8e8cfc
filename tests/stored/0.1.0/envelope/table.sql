CREATE TABLE "events" (
  "id" NUMERIC,
  "at" DATE,
  "items" JSONB,
  "note" TEXT
);
