CREATE TABLE "events" (
  "part" TEXT,
  "qty" BIGINT
);
