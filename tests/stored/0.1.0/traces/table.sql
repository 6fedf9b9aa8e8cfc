CREATE TABLE "events" (
  "timestamp" TIMESTAMP,
  "level" TEXT,
  "thread" TEXT,
  "logger" TEXT,
  "message" TEXT
);
