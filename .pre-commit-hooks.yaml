- id: jobcompat
  name: jobcompat
  description: Check that every worker that might get a queued job can still read it.
  language: python
  # These go to `pip install .`. The launcher adds the dependencies that a check needs, for which it runs pip.
  additional_dependencies: [--no-deps, pip]
  entry: python -I -m jobcompat.launcher --hook check
  args: [., --against, "git:origin/main"]
  pass_filenames: false
  # A schema can be anywhere, and pre-commit skips a hook when a commit only deletes files.
  always_run: true
  stages: [pre-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
