CREATE TABLE "events" (
  "id" BIGINT,
  "size" JSONB
);
