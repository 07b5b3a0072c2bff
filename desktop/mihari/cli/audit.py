"""`mihari audit`: recorded runs, replayed through the loop guard."""

import json
from collections.abc import Iterator
from pathlib import Path

import click
import msgspec

from mihari.cli.options import max_repeat_option
from mihari.guard.loops.replay import RecordedRun, Replay, replay
from mihari.render.display import visible
from mihari.words import MihariError, tr

LONGEST_RUN = 100_000_000


@click.command()
@click.argument("runs", type=click.Path(path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each run.")
@max_repeat_option
def audit(runs: Path, as_json: bool, max_repeat: dict[str, int]) -> None:
    """Replay recorded runs through the loop guard.

    RUNS is a JSON Lines file: one run a line, with its "id" and its "calls".
    """
    # All are read first, so that a bad line leaves no half of a report.
    outcomes = [(run.id, replay(run, max_repeat)) for run in _read(runs)]
    if not outcomes:
        raise MihariError("{path} holds no runs.", path=str(runs))
    if as_json:
        for run_id, outcome in outcomes:
            click.echo(json.dumps({"id": run_id, "alarm": outcome.alarm, "halt": outcome.halt}))
    else:
        _report(outcomes)


def _read(path: Path) -> Iterator[RecordedRun]:
    try:
        with path.open("rb") as lines:
            for number, line in enumerate(iter(lambda: lines.readline(LONGEST_RUN + 1), b""), 1):
                if len(line) > LONGEST_RUN:
                    raise MihariError(
                        "{path}, line {line}: the run is larger than the limit of 100 MB.",
                        path=str(path),
                        line=number,
                    )
                try:
                    if text := line.decode("utf-8-sig").strip():
                        # Python writes NaN into JSON, and only its own parser reads that.
                        yield msgspec.convert(json.loads(text), RecordedRun)
                except (ValueError, msgspec.ValidationError, RecursionError) as error:
                    raise MihariError(
                        "{path}, line {line}: {cause}. Each line must be one run in UTF-8 JSON,"
                        ' with "id" and "calls".',
                        path=str(path),
                        line=number,
                        cause=visible(getattr(error, "msg", str(error))),
                    ) from error
    except OSError as error:
        cause = error.strerror or str(error)
        raise MihariError("Cannot read {path}: {cause}", path=str(path), cause=cause) from error


def _report(outcomes: list[tuple[str | int, Replay]]) -> None:
    alarmed = [(run_id, outcome) for run_id, outcome in outcomes if outcome.cause]
    for run_id, outcome in alarmed:
        click.echo(visible(str(run_id)))
        if outcome.cause and outcome.alarm is not None:
            alarm = tr("Alarm at call {call}: {why}", call=outcome.alarm + 1, why=outcome.cause.why)
            click.echo("  " + visible(alarm))
        if outcome.halt is not None:
            click.echo("  " + tr("Halted at call {call}.", call=outcome.halt + 1))
    click.echo(
        tr(
            "Runs: {runs}. Alarmed: {alarmed}. Halted: {halted}.",
            runs=len(outcomes),
            alarmed=len(alarmed),
            halted=sum(outcome.halt is not None for _, outcome in outcomes),
        )
    )
