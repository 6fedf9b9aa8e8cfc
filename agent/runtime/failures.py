"""Opening the output for failed records. It is only added to, as a failure may be its record's only copy."""

import io

from agent.connectors.files.following.marks import open_unpacked
from agent.connectors.files.writing.appending import GrowingFile
from agent.connectors.files.writing.growing import GrowingLines
from agent.connectors.files.writing.suffixes import FileKind
from agent.connectors.known import Connectors, open_output
from agent.connectors.names import is_a_service, local_path
from agent.connectors.targets import is_sqlite
from agent.engine.outputs import Output
from agent.errors import AgentError
from agent.runtime.reading.resent import is_errors_file
from agent.values.addresses import check_options, path_and_options

_PRIVATE = 0o600  # a failed record has not been masked


def open_errors(target: str, connectors: Connectors, is_private: bool = False) -> Output:
    if is_a_service(target) or is_sqlite(target):
        output = open_output(target, is_endless=True, connectors=connectors)
        if output.takes_only_files:
            raise AgentError("mode=replace_file is for events, and not for failed records.")
        return output
    check_options(*path_and_options(target), known=())
    if (path := local_path(target)).is_file() and path.stat().st_size:
        with io.BufferedReader(open_unpacked(path)) as earlier:  # type: ignore[type-var]
            # A line with no end may be a batch that a kill has torn, which is about to be taken off.
            if not (is_errors_file(line := earlier.readline()) or _is_torn(line)):
                raise AgentError(f"{path} holds something other than failed records. Choose another name.")
    if FileKind.of(target).suffix != ".jsonl":
        raise AgentError(
            f"{target}: failed records are JSON lines, so that they can be sent again. Name a .jsonl file."
        )
    return GrowingLines(GrowingFile(path, _PRIVATE if is_private else 0o666))


def _is_torn(line: bytes) -> bool:
    return line.startswith(b'{"index":') and not line.endswith(b"\n")
