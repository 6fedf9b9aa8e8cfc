// The body of Node-RED's function nodes: the work that the agent's two decoders do.

const MONTHS = { Jan: "01", Feb: "02", Mar: "03", Apr: "04", May: "05", Jun: "06", Jul: "07", Aug: "08", Sep: "09", Oct: "10", Nov: "11", Dec: "12" };
const LINE = /^(\S+) (\S+) (\S+) \[(\d\d)\/(\w{3})\/(\d{4}):(\d\d:\d\d:\d\d) ([-+]\d\d)(\d\d)\] "(\S+) (\S+) ([^" ]+)" (\d{3}) (\d+|-) "([^"]*)" "([^"]*)"$/;

function position(line) {
  const event = JSON.parse(line);
  const [longitude, latitude] = event.longlat.split(",").map(Number);
  if (!(Math.abs(longitude) <= 180 && Math.abs(latitude) <= 90)) throw new Error("out of range");
  event.longitude = longitude;
  event.latitude = latitude;
  return event;
}

function access(line) {
  const m = LINE.exec(line);
  const given = (text) => (text === "-" ? null : text);
  return {
    line, client: m[1], ident: given(m[2]), user: given(m[3]),
    timestamp: `${m[6]}-${MONTHS[m[5]]}-${m[4]}T${m[7]}${m[8]}:${m[9]}`,
    method: m[10], path: m[11], protocol: m[12], status: +m[13], bytes: m[14] === "-" ? null : +m[14],
    referer: given(m[15]), user_agent: given(m[16]),
  };
}

function enrich(message, decode) {
  const events = [];
  const errors = [];
  message.payload.split("\n").filter(Boolean).forEach((line, index) => {
    try {
      events.push(decode(line));
    } catch (error) {
      errors.push({ index, message: error.message, input: line });
    }
  });
  const counts = { received: events.length + errors.length, emitted: events.length, failed: errors.length, dropped: 0 };
  message.payload = { events, errors, set_aside: [], warnings: [], counts };
  return message;
}
