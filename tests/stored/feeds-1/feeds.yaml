log: {pipeline: p, from: app.log, to: log.jsonl}
drop: {pipeline: p, from: drop, to: drop.jsonl}
lake: {pipeline: plain, to: lake.parquet}
