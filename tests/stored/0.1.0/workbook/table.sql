CREATE TABLE "events" (
  "n" BIGINT,
  "code" TEXT,
  "day" DATE,
  "price" NUMERIC
);
