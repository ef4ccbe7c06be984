"""The lab: one intended job, tried through a rollout by the real check."""
