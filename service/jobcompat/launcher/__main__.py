"""`python -I -m jobcompat.launcher [--hook] COMMAND...`"""

import os
import sys

from jobcompat.launcher.parts import PartFinder


def launch(arguments: list[str]) -> None:
    if arguments[:1] == ["--hook"]:
        os.environ["JOBCOMPAT_HOOK"] = "1"
        arguments = arguments[1:]
    # Last, so that it is asked only for what is missing.
    sys.meta_path.append(PartFinder())
    from jobcompat.cli.program import run

    run(arguments)


if __name__ == "__main__":
    launch(sys.argv[1:])
