CREATE TABLE "events" (
  "invoice" TEXT,
  "due" DATE,
  "item" TEXT,
  "amount" NUMERIC
);
