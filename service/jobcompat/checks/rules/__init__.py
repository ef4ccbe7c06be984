"""What can be found. A file here has its `Rule`s, and any of these functions, which the check then calls:

in_contract(contract) -> Iterator[Notice]    for each new contract
in_change(old, new) -> Iterator[Notice]      for a job's previous and new contract
in_release(change, new) -> Iterator[Notice]  for each new contract, with all that is known around it
in_pair(reading) -> Iterator[Problem]        for the payloads that a reader takes, by the file's `TURN`
in_call(pair) -> Iterator[Problem]           for traced calls: what a release may also get wrong by itself
between_releases(pair) -> Iterator[Problem]  for traced calls: how two releases differ

A rule that needs a registry's history has functions that `history/` calls by name.
"""
