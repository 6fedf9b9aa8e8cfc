CREATE TABLE "events" (
  "id" BIGINT,
  "peer" TEXT,
  "peer_1" TEXT,
  "peer_2" BIGINT,
  "link" TEXT,
  "link_scheme" TEXT,
  "link_host" TEXT,
  "link_path" TEXT,
  "link_query" JSONB,
  "place" TEXT,
  "longitude" NUMERIC,
  "latitude" NUMERIC,
  "meta" TEXT,
  "n" BIGINT
);
