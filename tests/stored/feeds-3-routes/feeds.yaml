files:
  pipeline: p
  from: drop
  to: shop.sqlite?mode=replace_file
log:
  pipeline: p
  from: app.log
  to:
  - out.csv
  - lake.parquet?partition_by=shop
  - later/out.jsonl
