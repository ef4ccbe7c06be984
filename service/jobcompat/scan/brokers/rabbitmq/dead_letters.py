"""The queues to and from which RabbitMQ itself moves messages that expire or are rejected."""

from collections.abc import Mapping

from jobcompat.scan.brokers.rabbitmq.management import Management, Queue


def linked(own: set[str], queues: list[Queue], api: Management) -> set[str]:
    """`own`, the queues that their messages can come to, and those whose messages can come to them."""
    exchanges: dict[str, set[str]] = {}
    bound: dict[str, set[str]] = {}
    for binding in api.bindings():
        ends = bound if binding.destination_type == "queue" else exchanges
        ends.setdefault(binding.source, set()).add(binding.destination)
    targets: dict[str, set[str]] = {}
    policies = {policy.name: policy.definition for policy in api.policies()}
    for queue in queues:
        arguments = {name.removeprefix("x-"): value for name, value in queue.arguments.items()}
        settings = policies.get(queue.policy or "", {}) | arguments
        exchange, key = settings.get("dead-letter-exchange"), settings.get("dead-letter-routing-key")
        if exchange == "" and key:
            targets[queue.name] = {str(key)}
        elif exchange is not None:
            reached = _reached({str(exchange)}, exchanges)
            targets[queue.name] = {name for each in reached for name in bound.get(each, ())}
    sources: dict[str, set[str]] = {}
    for source, names in targets.items():
        for name in names:
            sources.setdefault(name, set()).add(source)
    return _reached(own, targets) | _reached(own, sources)


def _reached(start: set[str], edges: Mapping[str, set[str]]) -> set[str]:
    reached, last = set(start), start
    while last := {end for name in last for end in edges.get(name, ())} - reached:
        reached |= last
    return reached
