"""The command line. Each command imports its libraries when it runs, so `--help` is quick."""

import atexit
import gc
import io
import sys
from pathlib import Path
from typing import Annotated

import typer

from shapewright.workbench.commands import (
    compare,
    export_model,
    fit,
    landmarks,
    models,
    projects,
    recognize,
    track,
)

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
app.command("import")(landmarks.import_)
app.command()(landmarks.export)
app.command()(landmarks.convert)
app.command()(models.train)
app.command()(fit.fit)
app.command()(models.evaluate)
app.command()(track.track)
app.command()(compare.compare_color)
app.command()(recognize.recognize)
app.command()(export_model.export_model)
app.command()(projects.backup)
app.command()(projects.restore)
app.command()(projects.delete)


@app.callback(invoke_without_command=True)
def open_workbench(
    context: typer.Context,
    project: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="The project to open or create. Default: the last one opened."
        ),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="Default: the last one used, 8501, or any free port."),
    ] = None,
    host: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS",
            help="Let other computers in at this address, with a token. 0.0.0.0 means all.",
        ),
    ] = None,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Print the address instead of opening it.")
    ] = False,
) -> None:
    """Annotate landmarks, train models and fit them. With no command, opens the workbench."""
    if context.invoked_subcommand is not None:
        if (project, port, host) != (None, None, None):
            context.fail(
                "--project, --port and --host open the workbench. A command's options follow it."
            )
        return
    from shapewright.workbench.server import serve
    from shapewright.workbench.tasks.projects import open_project, set_default

    if project is not None:
        set_default(open_project(project, create=True))
    serve(port, open_browser=not no_browser, host=host)


def main() -> None:
    # On its way out, Python would search every imported object for garbage.
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A pipe on Windows cannot spell every name that a result may hold.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="shapewright")
    except Exception as error:
        from shapewright.workbench.tasks.failures import EXPECTED_FAILURES, explain

        if not isinstance(error, EXPECTED_FAILURES):
            raise
        sys.exit(f"Error: {explain(error)}")
