"""Dramatiq in RabbitMQ. A message stays unacknowledged until its job has ended, so workers hide none."""

from jobcompat.scan.brokers.rabbitmq.layout import RabbitLayout


class Layout(RabbitLayout):
    def serves(self, name: str, own: set[str]) -> bool:
        """Each queue has one for its delayed jobs, and one for its dead."""
        return name.endswith((".DQ", ".XQ")) and name[:-3] in own
