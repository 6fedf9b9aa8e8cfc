CREATE TABLE "events" (
  "date" DATE,
  "time" TIME,
  "c-ip" TEXT,
  "sc-status" BIGINT,
  "timestamp" TIMESTAMP
);
