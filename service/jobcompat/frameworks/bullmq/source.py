"""BullMQ in source. `source.mjs` finds its workers and calls."""

from pathlib import Path as File

from jobcompat.extract.typescript.framework import ScriptFramework


class Source(ScriptFramework):
    name = "bullmq"
    packages = ("bullmq", "@nestjs/bullmq")
    script = File(__file__).with_suffix(".mjs")
    signs = (
        r"\b(?:Queue|Worker|FlowProducer|Processor|BullModule|addBulk|upsertJobScheduler)\b"
        r"|\b(?:updateData|waitUntilFinished|returnvalue|OnWorkerEvent|update(?:Job)?Progress)\b"
        r"|(?i:queue|flow)\w*\s*\.add\b"
    )
