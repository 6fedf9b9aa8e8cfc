CREATE TABLE "events" (
  "id" TEXT,
  "placed" TIMESTAMPTZ,
  "currency" TEXT,
  "shipping" NUMERIC,
  "customer_number" BIGINT,
  "customer_country" TEXT,
  "pieces" BIGINT,
  "list_total" NUMERIC,
  "position" BIGINT,
  "item_sku" TEXT,
  "item_price" NUMERIC,
  "item_qty" BIGINT,
  "item_discount" NUMERIC,
  "item_total" NUMERIC
);
