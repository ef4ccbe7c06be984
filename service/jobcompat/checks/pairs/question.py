"""What is asked about one pair."""

import msgspec

from jobcompat.checks.compiled_shape import CompiledShape


class Question(msgspec.Struct, frozen=True, cache_hash=True):
    """Can `reader` read what `writer` sends?

    `own` is what the writer's own workers read, and `examples` are the writer's, as JSON. `since` is as
    in a `Reading`. Payloads that fit one of `unless` are not asked about, and with `only` just those that
    fit one of these. `between` is what the releases between the two sent, from the writer's side on.
    """

    writer: CompiledShape
    reader: tuple[CompiledShape, ...]
    own: tuple[CompiledShape, ...]
    since: tuple[CompiledShape, ...] | None = None
    examples: bytes = b"[]"
    unless: tuple[CompiledShape, ...] = ()
    only: tuple[CompiledShape, ...] = ()
    senders: str = "producers"
    allows_promotions: bool = False
    between: tuple[CompiledShape, ...] = ()
