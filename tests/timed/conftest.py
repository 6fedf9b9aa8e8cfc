from contextlib import ExitStack, closing

import pytest

from tests.mending.hosted import Hosted


@pytest.fixture
def hosted(tmp_path):
    with ExitStack() as stack:
        yield lambda pipelines, **options: stack.enter_context(
            closing(Hosted(tmp_path, pipelines, **options))
        )
