"""A target to map a sample onto, as the operator names it."""

from pathlib import Path

from agent.connectors.known import open_output
from agent.connectors.names import is_a_table, local_path
from agent.connectors.tables.output import TableOutput
from agent.connectors.targets import is_sqlite, shown_target
from agent.errors import AgentError
from agent.scrutinizer.targets.choice import SHIPPED, Given
from agent.values.addresses import is_url, path_and_options, with_variables


def target_in(given: str, option: str) -> Given:
    if given.lower() in SHIPPED:
        return given
    name = with_variables(given)
    if is_a_table(name):
        if is_sqlite(name) and not (path := local_path(path_and_options(name)[0])).is_file():
            raise AgentError(f"{option}: there is no database {path}.")
        output = open_output(name, is_endless=False)
        assert isinstance(output, TableOutput)
        return output.described()
    if is_url(name) or not Path(name).exists() or Path(name).is_dir():
        kinds = f"{', '.join(SHIPPED)}, a JSON Schema's file, a postgresql:// URL or a .sqlite file"
        raise AgentError(f"{option} {shown_target(name)}: there is no such file. A target is {kinds}.")
    return Path(name).read_bytes()
