CREATE TABLE "events" (
  "column_1" BIGINT,
  "column_2" TEXT,
  "column_3" DATE,
  "column_4" BIGINT
);
