"""Sidekiq."""

from jobcompat.frameworks.base import RUBY, Framework

FRAMEWORK = Framework("sidekiq", "Sidekiq", RUBY, default_queue="default")
