"""What `agent.read` returns."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from agent.engine import Engine
from agent.engine.inputs import Finite
from agent.engine.outputs import Outputs
from agent.errors import DataWarning, OpenQuestion, UnknownFormatError
from agent.extras import needing
from agent.library import showing
from agent.library.arguments import Errors
from agent.library.entries import Entries
from agent.library.failures import FailureLog
from agent.pipeline import Outcome, Pipeline
from agent.runtime.reading.finite import GivenFile, input_files
from agent.values import jsontext
from agent.values.names.words import counted

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow

_TO_THE_CALLER = 3  # frames, from `vetted` through `read`


class Table:
    """Typed rows. They wait on the disk, and pyarrow, Polars, pandas and DuckDB take them as an Arrow stream."""

    def __init__(
        self, pipeline: Pipeline, files: list[GivenFile], on_outcome: Callable[[Outcome], None] | None = None
    ) -> None:
        """`agent.read` makes it, by running the files through the pipeline."""
        with needing("arrow", "agent.read"):
            from agent.library.spool import FrameSpool

        self.pipeline: dict[str, Any] = jsontext.copy_of(pipeline.document.written)
        """The pipeline that has read the rows, as plain data."""
        self.report: dict[str, Any] | None = None
        """What `agent.scrutinize` says of the data. None if the pipeline was given."""
        self._spool, self._masks = FrameSpool(pipeline.schema), pipeline.masks
        self._failures, self._set_aside, self._reasons = FailureLog(pipeline.masks), Entries(), Counter[str]()
        outputs = Outputs(self._spool)
        with closing(input_files(pipeline, files, outputs, None, as_one_load=False)) as opened:
            engine = Engine(pipeline, Finite(opened), outputs)
            for outcome in engine.run():
                self._note(outcome)
                if on_outcome:
                    on_outcome(outcome)
        self.counts: dict[str, int] = engine.tally.counts
        """The numbers of records received, emitted, failed and dropped."""
        self._warnings = engine.tally.warnings

    def _note(self, outcome: Outcome) -> None:
        self._failures.note(outcome)
        self._set_aside.add(outcome.kept_set_aside)
        self._reasons.update(entry["why"] for entry in outcome.set_aside)

    @property
    def _shown_report(self) -> dict[str, Any] | None:
        return showing.without_values(self.report) if self.report and self._masks else self.report

    def _doubts(self) -> list[str]:
        report = self._shown_report
        of_the_sample = showing.warnings_in(report, self._reasons) if report else []
        return [*of_the_sample, *self._warnings, *showing.warnings_of_mixed(self._spool.census)]

    def vetted(self, errors: Errors) -> Self:
        """Raises for what has failed, unless `errors` says to keep it, and warns of what is in doubt."""
        report = self._shown_report
        if errors == "raise" and report and (left_out := showing.files_left_out(report)):
            raise UnknownFormatError(*left_out)
        if errors == "raise" and self._failures.count:
            raise self._failures.error(
                f"{self._failures.count:,} of {counted(self.counts['received'], 'record')} failed:",
                'To get the other records, and these as table.failures, give errors="keep".'
                + " To keep a column as text, give answers={'type.COLUMN': 'text'}."
                * self._failures.are_refused,
            )
        for text in self._doubts():
            warnings.warn(text, DataWarning, _TO_THE_CALLER)
        for question in report["questions"] if report else ():
            warnings.warn(showing.question_text(question), OpenQuestion, _TO_THE_CALLER)
        return self

    @cached_property
    def failures(self) -> list[dict[str, Any]]:
        """Each failed record, with its place, the reason, and the record as it came."""
        return self._failures.every()

    @cached_property
    def set_aside(self) -> list[dict[str, Any]]:
        """The lines that are no records, such as titles and totals."""
        return self._set_aside.every()

    @property
    def schema(self) -> "pyarrow.Schema":
        return self._spool.schema

    def __len__(self) -> int:
        return self._spool.rows

    def batches(self) -> Iterator["pyarrow.RecordBatch"]:
        """The rows, a thousand or so at a time, at constant memory."""
        return self._spool.batches()

    def __arrow_c_schema__(self) -> object:
        return self.schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        import pyarrow

        reader = pyarrow.RecordBatchReader.from_batches(self.schema, self.batches())
        return reader.__arrow_c_stream__(requested_schema)

    def to_arrow(self) -> "pyarrow.Table":
        import pyarrow

        return pyarrow.Table.from_batches(self.batches(), self.schema)

    def to_polars(self) -> "polars.DataFrame":
        with needing("polars", "to_polars"):
            import polars
        return polars.DataFrame(self)

    def to_pandas(self) -> "pandas.DataFrame":
        """With Arrow's types, as NumPy's would make floats of integers that have a gap."""
        with needing("pandas", "to_pandas"):
            import pandas
        frame: pandas.DataFrame = self.to_arrow().to_pandas(types_mapper=pandas.ArrowDtype)
        return frame

    def __repr__(self) -> str:
        return showing.as_text(self._overview())

    def _repr_html_(self) -> str:
        return showing.as_html(self._overview())

    def _overview(self) -> showing.Overview:
        from agent.formats.arrow.values import values_of

        first = next(self.batches(), None)
        head = [values_of(each[: showing.VALUES_SHOWN]) for each in first.columns] if first else []
        types = {field.name: str(field.type) for field in self.schema}
        return showing.overview(
            types, head, self.counts, self._set_aside.count, self._doubts(), self._shown_report
        )
