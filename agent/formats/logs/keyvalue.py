"""Files whose lines are key=value pairs, such as logfmt. The keys are the columns."""

from agent.formats.reader import LineReader, Records
from agent.values.pairs import opens_with_pairs, read_pairs


class KeyValueReader(LineReader):
    def take(self, lines: list[str], ends: list[str], out: Records, final: bool) -> int:
        for number, line in enumerate(lines, start=self.number):
            if line.startswith("#"):
                out.put_aside(number, line, "comment")
            elif line.strip():
                pairs, lead = read_pairs(line)
                if lead:
                    out.fail(line, f"line {number} does not start with a key=value pair")
                else:
                    out.add(line, pairs)
        return len(lines)


def looks_like_pairs(lines: list[str]) -> bool:
    lines = [line for line in lines if not line.startswith("#")]
    paired = sum(map(opens_with_pairs, lines))
    return paired > 0 and paired >= 0.7 * len(lines)
