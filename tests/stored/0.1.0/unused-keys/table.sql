CREATE TABLE "events" (
  "n" BIGINT,
  "day" DATE
);
