f: {pipeline: p, from: "inbox://in?account=7", to: out.jsonl}
