"""The command line. A command parses its arguments, calls one library function and prints.

Command modules import the library inside their functions, so that `--help` loads nothing heavy.
"""

import gc
import io
import signal
import sys
import threading
from functools import partial
from typing import Any

import click

from crowdforge.commands.export import convert_command, export_command
from crowdforge.commands.preview import preview_command
from crowdforge.commands.progress import INTERRUPTED
from crowdforge.commands.project import check_command, demo_command, new_command, schema_command
from crowdforge.commands.render import addon_command, render_command
from crowdforge.commands.report import report_command
from crowdforge.commands.serve import serve_command
from crowdforge.commands.simulate import simulate_command
from crowdforge.commands.study import pareto_command, study_command
from crowdforge.commands.train import evaluate_command, train_command
from crowdforge.commands.view import view_command
from crowdforge.errors import CrowdforgeError


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        if threading.current_thread() is threading.main_thread():
            # A farm stops a job this way. Unwinding removes its unfinished files and ends its Blender.
            before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
            ctx.call_on_close(partial(signal.signal, signal.SIGTERM, before))
        try:
            return super().invoke(ctx)
        except CrowdforgeError as error:
            click.echo(error, err=True)
            ctx.exit(1)
        except OSError as error:
            if error.filename is None:
                raise
            click.echo(f"{error.filename}: {error.strerror}.", err=True)
            ctx.exit(1)
        except MemoryError:
            click.echo("Out of memory. Use fewer agents or frames, or a smaller set.", err=True)
            ctx.exit(1)
        except (KeyboardInterrupt, ImportError) as error:
            # A compiled module that is interrupted as it loads reports a failed import.
            if isinstance(error, ImportError) and not isinstance(error.__context__, KeyboardInterrupt):
                raise
            click.echo("Stopped.", err=True)
            ctx.exit(INTERRUPTED)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="crowdforge")
def main() -> None:
    """Crowds for animators: evolve brains, simulate a shot, export it."""
    # Imports and Taichi's front end make many objects and little garbage.
    gc.set_threshold(50_000)
    # On Windows, output to a log is in a code page that may lack a name's letters, or the ² of m².
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


main.add_command(demo_command)
main.add_command(new_command)
main.add_command(schema_command)
main.add_command(check_command)
main.add_command(train_command)
main.add_command(pareto_command)
main.add_command(evaluate_command)
main.add_command(simulate_command)
main.add_command(serve_command)
main.add_command(export_command)
main.add_command(view_command)
main.add_command(preview_command)
main.add_command(render_command)
main.add_command(addon_command)
main.add_command(convert_command)
main.add_command(report_command)
main.add_command(study_command)
