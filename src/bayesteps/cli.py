"""The ``bayesteps`` command."""

import argparse
import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from bayesteps.checking.documents.report import Report, printable, tally
from bayesteps.checking.documents.sources import SUFFIXES

BAD_USAGE = 2
_EXIT_STATUSES = "exit status: 0 all proved or defined, 1 something refuted, 2 bad usage or file, 3 otherwise"


def _seconds(text: str) -> float:
    if not 0 < float(text) < 1e6:
        raise argparse.ArgumentTypeError("it must be a positive number of seconds")
    return float(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="bayesteps", description="Check Bayesian derivations, step by step."
    )
    about = "prove or refute each displayed step in some files"
    check = parser.add_subparsers(dest="command", required=True).add_parser(
        "check", help=about, description=about.capitalize() + ".", epilog=_EXIT_STATUSES
    )
    add = check.add_argument
    add(
        "files",
        nargs="+",
        metavar="FILE",
        help="a .tex, .md, .qmd, .Rmd, .txt or .ipynb file, or a folder of them",
    )
    add(
        "--assume",
        action="append",
        default=[],
        metavar="TEX",
        help="such as 'b > 0' or 'Gamma: scale'; may be repeated",
    )
    add(
        "--wrt",
        action="append",
        default=[],
        metavar="TEX",
        help="what a constant dropped by \\propto may not contain",
    )
    add("--json", action="store_true", help="print a list, with one object for each relation")
    add(
        "-v",
        "--verbose",
        action="store_true",
        help="list every relation, and report in full on each of many files",
    )
    add(
        "--timeout",
        type=_seconds,
        default=30.0,
        metavar="SECONDS",
        help="for one step (default: %(default)s)",
    )
    return parser


def _paths(names: Sequence[str]) -> Iterator[str]:
    for name in names:
        inside = sorted(Path(name).rglob("*")) if Path(name).is_dir() else []
        visible = [own for own in inside if not any(part[0] == "." for part in own.relative_to(name).parts)]
        yield from [str(own) for own in visible if own.suffix.lower() in SUFFIXES] or [name]


def _one_line(report: Report) -> str:
    first = next((own for own in report.findings if own.status == "refuted"), None)
    return f"{printable(report.file)}: {report.count}" + (
        f"; first refuted at {first.place}" if first else ""
    )


def main(arguments: Sequence[str] | None = None) -> int:
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    options = _parser().parse_args(arguments)
    try:
        return _check(options)
    except KeyboardInterrupt:
        return 130


def _check(options: argparse.Namespace) -> int:
    from bayesteps.checking.documents.workers import Job, check_files

    jobs = [Job(path, tuple(options.assume), tuple(options.wrt)) for path in _paths(options.files)]
    many = len(jobs) > 1
    reports: list[Report] = []
    for done, (job, result) in enumerate(zip(jobs, check_files(jobs, options.timeout), strict=True), start=1):
        progress = f"[{done}/{len(jobs)}] " * many
        if isinstance(result, str):
            print(printable(f"{progress}{job.path}: error: {result}"), file=sys.stderr, flush=True)
            continue
        reports.append(result)
        if options.json:
            print(progress + _one_line(result), file=sys.stderr, flush=True)
        else:
            print(
                progress + _one_line(result)
                if many and not options.verbose
                else result.text(options.verbose),
                flush=True,
            )
    findings = [finding for report in reports for finding in report.findings]
    if options.json:
        print(json.dumps([finding.as_json() for finding in findings], indent=1))
    elif many:
        failed = f"; {len(jobs) - len(reports)} could not be checked" * (len(reports) < len(jobs))
        print(f"{len(jobs)} files: {tally(findings)}{failed}")
    statuses = {report.exit_status for report in reports}
    return BAD_USAGE if len(reports) < len(jobs) else 1 if 1 in statuses else max(statuses)
