"""How an app takes the results of arq's jobs."""

from collections.abc import Iterator
from typing import ClassVar

from jobcompat.extract.python.analysis.names import outside
from jobcompat.extract.python.flows import Holder
from jobcompat.extract.python.results.readers import RESULT
from jobcompat.extract.python.results.search import JOB, RECORD, Handle, Results


class ArqResults(Results):
    steps: ClassVar = {
        (JOB, "result()"): RESULT,
        (JOB, "result_info()"): RECORD,
        (JOB, "info()"): RECORD,
        (RECORD, "result"): RESULT,
    }

    def looked_up(self) -> Iterator[Handle]:
        jobs = (call for call in self.settings.calls("Job") if outside(call.func) == "arq.Job")
        yield from (Handle(Holder(call)) for call in jobs)
        unknown = (call for call in self.settings.calls("enqueue_job") if call not in self.calls)
        yield from (Handle(Holder(call)) for call in unknown)
        yield from (Handle(Holder(call, (None,)), RECORD) for call in self.settings.calls("all_job_results"))
