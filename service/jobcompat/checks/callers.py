"""Whether a job is enqueued though no call is in sight, and whether its loss would matter."""

from collections.abc import Iterable

from jobcompat.contracts.model import Contract
from jobcompat.formats.call.signature import Signature, parse


def sent_signature(contract: Contract) -> Signature | None:
    return parse(contract.input.schema) if contract.input and contract.input.format == "call" else None


def has_lost_its_callers(contract: Contract, earlier: Iterable[Contract]) -> bool:
    """A task that never had a caller in sight has one elsewhere. One whose callers have gone has none."""
    if contract.callers != "none" or contract.schedule_store == "database":
        return False
    kinds = {each.callers for each in earlier if has_caller(each)}
    return bool(kinds) and "stored-schedule" not in kinds


def has_caller(contract: Contract) -> bool:
    """Whether its release shows who calls it."""
    if contract.callers or not (sent := contract.input):
        return contract.callers in ("inline", "schedule", "stored-schedule")
    return not sent.assumed or sent.lists_calls


def ends_with_its_source(contract: Contract) -> bool:
    """Whether only a recurring schedule sends it, which goes when the source that states it does."""
    return contract.callers == "schedule" and contract.schedule_store != "database"


def is_picked_by_schedules(contract: Contract) -> bool:
    """Whether only the tags of a union are sent, each by a schedule that ends with its source."""
    sent = contract.input
    is_assumed = (
        sent and sent.assumed and sent.format == "call" and sent.schema.get("binding") == "javascript"
    )
    return bool(is_assumed) and ends_with_its_source(contract)


def may_be_rolled_back(contract: Contract) -> bool:
    """Whether workers without the job can take over from those of its release at any time."""
    is_idle = contract.callers in ("none", "itself") and contract.schedule_store != "database"
    return is_idle or ends_with_its_source(contract)
