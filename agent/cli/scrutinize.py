"""`agent scrutinize`."""

import shlex
from pathlib import Path

from agent.cli.checking.cases import add_cases
from agent.cli.files import remark, take_standard_output
from agent.cli.listening import sample_of_live
from agent.cli.report import show_report
from agent.cli.terminal import console_on, query_of, show
from agent.connectors.files.reading import files_among
from agent.connectors.names import is_live
from agent.errors import AgentError
from agent.runtime.documents import indented_json, save_pipeline
from agent.runtime.ends import refuse_to_replace
from agent.runtime.reading.samples import Sample, sample_of_files
from agent.runtime.targets import target_in
from agent.scrutinizer.scrutinize import scrutinize
from agent.settings import Setup
from agent.values.addresses import path_and_options, with_variables, without_passwords


def run(
    setup: Setup,
    files: tuple[str, ...],
    as_json: bool,
    save: str | None,
    cases: str | None,
    target: str | None,
    answers: tuple[str, ...],
    sample: int,
    wait: float,
    field: str | None,
) -> None:
    names = _names_among(files, field)
    refuse_to_replace(save, "--save", [*names, target and path_and_options(target)[0]])
    if cases and not save:
        raise AgentError("--cases goes with --save, as a case belongs to a pipeline.")
    with take_standard_output() as out:
        wanted, environment = None if target is None else target_in(target, "--target"), setup.load()
        if is_live(names[0]):
            data, metadata = sample_of_live(
                names[0], field, wait, min(sample, setup.limits.max_body), environment
            )
            read = Sample([(None, data)], [])
        else:
            read, metadata = sample_of_files(names, sample, setup.limits, "; --sample sets how many"), {}
        report = scrutinize(read.files, query_of(answers), environment, wanted)
        report["warnings"][:0] = read.warnings
        report["pipeline"]["shape"] |= {
            name: {"type": kind, "nulls": 1.0, "optional": True} for name, kind in metadata.items()
        }
        for warning in read.warnings if as_json else ():
            remark(warning)
        if save:
            save_pipeline(report["pipeline"], save)
        if cases:
            remark(add_cases(report["pipeline"], read.files, Path(cases), environment))
        if as_json:
            out.write(indented_json(report))
        else:
            with console_on(out) as console:
                show_report(report, console)
                console.print()
                show(console, _next_step(save, files, field))


def _names_among(files: tuple[str, ...], field: str | None) -> list[str]:
    if len(files) == 1 and is_live(files[0]):
        return [with_variables(files[0])]
    if field or any(map(is_live, files)):
        raise AgentError("A broker or a port is scrutinized by itself, and --field is only for those.")
    return files_among(files)


def _next_step(save: str | None, files: tuple[str, ...], field: str | None) -> str:
    if not save:
        return "Add --save pipeline.yaml to keep the pipeline."
    arguments = [save, *map(without_passwords, files), *(["--field", field] if field else [])]
    return f"Saved. Next: agent enrich {shlex.join(arguments)}"
