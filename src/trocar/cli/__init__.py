"""The command line: a thin layer over `trocar.api`. Results go to stdout, everything else to stderr."""

import signal
import sys

from typer.main import get_command

from trocar.cli import analysis, detection, labels, scoring, studio, training
from trocar.cli.app import app, on_signal
from trocar.cli.arguments import refuse_repeated_options
from trocar.cli.terminal import complain, show_messages
from trocar.core.errors import TrocarError

__all__ = ["analysis", "detection", "labels", "main", "scoring", "studio", "training"]


def main() -> None:
    with show_messages(), on_signal(signal.SIGTERM, _unwind):
        try:
            command = get_command(app)
            refuse_repeated_options(command, sys.argv[1:])
            command()
        except TrocarError as error:
            complain(error)
            sys.exit(2)
        except ModuleNotFoundError as error:
            complain(f"This command needs {error.name}, which is not installed. Install Trocar in full.")
            sys.exit(2)
        except UnicodeEncodeError as error:
            complain(f"{error.object} has bytes that are not text in UTF-8. Rename it, or type it again.")
            sys.exit(2)
        except OSError as error:
            complain(
                f"{error.filename or 'A file'}: {error.strerror or error}. Check the path, its rights and the disk."
            )
            sys.exit(2)


def _unwind(number: int, _: object) -> None:
    """So that `kill`, or a scheduler's time limit, leaves no half-written pictures behind."""
    sys.exit(128 + number)
