"""What to use instead of FAXE's other nodes. The manual's table is made from this."""

INSTEAD = {
    # Inputs
    "mqtt_subscribe": "Run the script in a feed, with `from: mqtt://HOST/TOPIC`.",
    "http_listen": "Run the script in a feed with no `from`, which takes `POST /feeds/NAME`.",
    "tcp_recv tcp_recv_line udp_recv": (
        "For lines of text, run the script in a feed with `from: syslog://HOST:PORT`."
    ),
    "value_emitter json_emitter": "Leave it out, and give `agent enrich` a file of events.",
    "amqp_consume modbus modbus_read modbus_multi s7read s7poll tcppoll http_get blobstream crate_query "
    "crate_query_cont influx_query mongo_query oracle_query postgresql_query postgre_statement": (
        "There is no such input. Have another program send the data to a feed, by MQTT, Kafka, HTTP or a file."
    ),
    # Outputs
    "mqtt_publish": "Give the feed `to: mqtt://HOST/TOPIC`.",
    "http_post": "Give the feed `to: https://HOST/PATH`.",
    "postgre_out": "Give the feed `to: postgresql://HOST/DATABASE?table=NAME`.",
    "log": "Give the feed `to: FILE.jsonl`.",
    "amqp_publish mqtt_amqp_bridge crate_out http_post_crate influx_out email tcp_send tcp_serve udp_send": (
        "There is no such output. A feed's `to` is a file, a PostgreSQL or SQLite table, Kafka, MQTT, "
        "Elasticsearch or a webhook."
    ),
    "debug": "Leave it out. `agent trace` shows an event after each step.",
    "metrics conn_status": "`GET /feeds` has each feed's counts and state.",
    # Time and state
    "win_time win_clock aggregate stats statistics avg mean sum min max range count count_distinct first last "
    "stddev variance": (
        "Use the step window, which groups by the events' own time and computes in one: "
        "`|window().time('ts').size(1m).compute('mean', 'mean(temp)')`."
    ),
    "win_event win_session": (
        "The step window groups by spans of time, not by counts or sessions: "
        "`|window().time('ts').size(1m).compute('n', 'count()')`. For a count, put `|batch(10)` before a Python node."
    ),
    "median percentile geometric_mean kurtosis skew top bottom distinct": (
        "The step window does not compute this. Put `|batch(100)` before a Python node that does."
    ),
    "deadman triggered_timeout": "Use the step silence: `|silence().after(5m).by('sensor')`.",
    "change_detect count_change": "Use the step changes: `|changes().fields('temp').by('sensor')`.",
    "value_diff time_diff time_elapsed elapsed stats_difference": (
        "Use the step previous, and subtract with eval: `|previous().field('meter').as('before')`."
    ),
    "state_duration": (
        "Use the step duration: `|duration().time('ts').while(lambda: \"temp\" > 90).as('hot_s')`."
    ),
    "state_change state_change_bulk": (
        "Put the condition into a field with eval, and give that to the step changes. "
        "The step duration says how long it has held."
    ),
    "mem collect_fields": "The step carry gives an event a field's latest value: `|carry().fields('setpoint')`.",
    "sample": "Use the step window with `last(...)`, for one event in each span of time.",
    "group_by group_union": "Leave it out, and give each step that remembers its key: `.by('sensor')`.",
    "join join2 combine union": (
        "A pipeline takes one stream. Send both to one feed, where the step carry gives an event "
        "the other's latest values; for a table of facts, use the step lookup."
    ),
    # Reshaping
    "if": "Use `|eval(lambda: if(TEST, THEN, ELSE)).as('FIELD')`, or give any step `.when(lambda: TEST)`.",
    "shift": "Add to the time with eval: `|eval(lambda: add_seconds(as_time(\"ts\"), 60)).as('ts')`.",
    "array_explode": "Use the step explode, which takes one list: `|explode('readings')`.",
    "extract_path jsn_select": "Read the value with eval: `|eval(lambda: \"a.b[1]\").as('b')`.",
    "parser": "Give the pipeline a source, or use the step parse.",
    "unbatch": "Leave it out. Only a Python node sees batches.",
    "state_count state_sequence collect collect_unique path_split fields_to_array multi_map jsonsize": (
        "No step does this. Write it as a Python node."
    ),
}
FOR_NODES = {name: advice for names, advice in INSTEAD.items() for name in names.split()}
FOR_OPTIONS = {
    ("batch", "timeout"): "Leave it out. A group ends with its request or delivery.",
    ("keep", "as"): "Follow `keep` with `|rename().fields(...).as_fields(...)`.",
    ("keep", "tags"): "Events have no tags apart from their fields. Name them among those.",
    ("where", "emit_empty"): "Leave it out. No node is given an empty batch.",
    ("delete", "when_value"): "Give it `.where(lambda: ...)`, with one `delete` for each field.",
}
MACRO = "There are no macros. Write its nodes in its place."
BRANCHING = (
    "A pipeline is one chain. Save each branch as a pipeline, and name it in one of the feed's routes: "
    "`to: [{to: OUTPUT, pipeline: NAME}]`."
)
SECOND_STREAM = "A pipeline is one chain. Give each input a feed of its own."
