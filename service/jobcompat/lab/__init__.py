"""The lab: beside the verdict on a change, one intended job that is followed through its rollout."""
