"""Job frameworks: contracts from their source, and jobs from their queues."""
