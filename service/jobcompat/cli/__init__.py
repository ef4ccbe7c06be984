"""The command line. Exit 0: compatible. 1: incompatible or unproven. 2: could not check."""

import gc
import io
import sys
from importlib import import_module
from typing import Any

import rich_click as click
from click import Command, Context
from click.exceptions import Exit

from jobcompat.cli.terminal import complain
from jobcompat.errors import JobcompatError
from jobcompat.values import suggestion

# Each is a function in a module of `commands`, which is imported only when it is wanted.
COMMANDS = {
    "init": "init.init",
    "history": "history.history",
    "extract": "extract.extract",
    "check": "check.check",
    "plan": "plan.plan",
    "register": "register.register",
    "can-i-deploy": "deployment.can_i_deploy",
    "deployment": "deployment.deployment",
    "status": "status.status",
    "scan": "scan.scan",
    "retire": "retire.retire",
    "config": "config.config",
    "explain": "explain.explain",
    "serve": "serve.serve",
    "token": "token.token",
    "webhook": "webhook.webhook",
    "audit": "audit.audit",
    "export": "transfer.export",
    "import": "transfer.import_",
}


class Commands(click.RichGroup):
    def list_commands(self, ctx: Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Context, cmd_name: str) -> Command | None:
        if cmd_name in COMMANDS:
            module, function = COMMANDS[cmd_name].split(".")
            command: Command = getattr(import_module(f"{__name__}.commands.{module}"), function)
            return command
        if not ctx.resilient_parsing:
            ctx.fail(f"There is no command `{cmd_name}`{suggestion(cmd_name, COMMANDS) or '.'}")
        return None

    def invoke(self, ctx: Context) -> Any:
        """Python and click exit with 1 on a failure, which here would mean incompatible."""
        # The checks make many small objects and few cycles, so collecting often is wasted work.
        gc.set_threshold(50_000)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except (Exit, SystemExit, click.UsageError):
            raise
        except (JobcompatError, click.ClickException, OSError) as error:
            complain("error", str(error))
        except (KeyboardInterrupt, click.Abort):
            complain("error", "interrupted")
        except ModuleNotFoundError as error:
            advice = "Install jobcompat with its dependencies: `pip install .` in its checkout."
            complain("error", f"this needs the module `{error.name}`, which is not installed. {advice}")
        except BaseException as error:
            # Not only Exception: a panic in a Rust extension is none.
            fault = f"{type(error).__name__}: {error}"
            complain("error", f"this is a fault in jobcompat; please report it: {fault}")
        raise Exit(2)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="jobcompat", message="jobcompat %(version)s")
def main() -> None:
    """Can every worker that might get a queued job still read it?

    Exit 0: compatible. 1: incompatible or unproven. 2: could not check.
    """
