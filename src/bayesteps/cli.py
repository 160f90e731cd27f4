"""The ``bayesteps`` command."""

import argparse
import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, replace
from glob import glob
from pathlib import Path

from bayesteps.checking.documents import gradebook
from bayesteps.checking.documents.folders import Listing, listing
from bayesteps.checking.documents.report import Report, printable, tally
from bayesteps.syntax.sources import KINDS, SUFFIXES
lazy from bayesteps.checking.documents.feedback import page
lazy from bayesteps.checking.documents.workers import Job, check_files

BAD_USAGE = 2
_EXIT_STATUSES = "exit status: 0 all proved or defined and every goal reached, 1 something refuted,"
_EXIT_STATUSES += " 2 bad usage or file, 3 otherwise"


def _seconds(text: str) -> float:
    if not 0 < float(text) < 1e6:
        raise argparse.ArgumentTypeError("it must be a positive number of seconds")
    return float(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="bayesteps", description="Check Bayesian derivations, step by step."
    )
    about = "prove or refute each step in some files"
    check = parser.add_subparsers(dest="command", required=True).add_parser(
        "check", help=about, description=about.capitalize() + ".", epilog=_EXIT_STATUSES
    )
    add = check.add_argument
    add(
        "files",
        nargs="+",
        metavar="FILE",
        help=f"a {KINDS} file, or a folder of them",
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
    add("--key", metavar="FILE", help="a worked answer, whose model holds and whose goals must be reached")
    add("--csv", type=Path, metavar="FILE", help="write a row for each file")
    add("--html", type=Path, metavar="FOLDER", help="write a page of feedback for each file")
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


def _paths(options: argparse.Namespace) -> tuple[list[str], list[str]]:
    """The files to check, and the others in a folder that may hold work. What we write is neither."""
    ours = [Path(own).resolve() for own in (options.csv, options.html) if own]
    paths: list[str] = []
    unopened: list[str] = []
    for name in (own for pattern in options.files for own in _expanded(pattern)):
        found = listing(Path(name), ours) if Path(name).is_dir() else Listing([], [])
        paths += [str(own) for own in found.documents] or [name]
        unopened += map(str, found.unopened)
        if found.passed_over:
            _tell(f"passed over, as not {KINDS}: {', '.join(map(str, found.passed_over))}")
    key = options.key and Path(options.key).resolve()
    return [own for own in paths if Path(own).resolve() != key] or paths, unopened


def _expanded(pattern: str) -> list[str]:
    """Windows leaves *.tex to the program."""
    return [pattern] if os.path.exists(pattern) else sorted(glob(pattern)) or [pattern]


def _tell(text: str) -> None:
    print("\n".join(map(printable, text.split("\n"))), file=sys.stderr, flush=True)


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
    except BrokenPipeError:  # as under `head`; the rest of the output has nowhere to go
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        _tell(f"{error.filename}: error: it cannot be written: {error.strerror}")
        return BAD_USAGE


def _check(options: argparse.Namespace) -> int:
    paths, unopened = _paths(options)
    if options.csv and options.csv.suffix.lower() in SUFFIXES:
        _tell(f"{options.csv}: error: --csv would write over a document; give a name that ends in .csv")
        return BAD_USAGE
    jobs = [Job(path, tuple(options.assume), tuple(options.wrt), options.key) for path in paths]
    checked = check_files(
        [replace(own, path=options.key) for own in jobs[:1] if options.key] + jobs, options.timeout
    )
    with closing(checked):
        if options.key and not _is_usable(options.key, next(checked)):
            return BAD_USAGE
        results = list(_shown(options, paths, checked))
    reports = [own for own in results if isinstance(own, Report)]
    findings = [finding for report in reports for finding in report.findings]
    if options.json:
        goals = [{"file": report.file, "goal": asdict(own)} for report in reports for own in report.goals]
        print(json.dumps([*(own.as_json() for own in findings), *goals], indent=1), flush=True)
    elif len(jobs) > 1:
        failed = f"; {len(jobs) - len(reports)} could not be checked" * (len(reports) < len(jobs))
        whole = f"{sum(not own.missed for own in reports)} reach every goal; " * bool(options.key)
        print(f"{len(jobs)} files: {whole}{tally(findings)}{failed}", flush=True)
    _write(
        options, dict(zip(paths, results, strict=True)) | dict.fromkeys(unopened, f"it is not a {KINDS} file")
    )
    statuses = {report.exit_status for report in reports} | {3 * bool(unopened)}
    return BAD_USAGE if len(reports) < len(jobs) else 1 if 1 in statuses else max(statuses)


def _is_usable(name: str, key: Report | str) -> bool:
    """Whatever the key leaves unchecked is pointed out."""
    if fault := key if isinstance(key, str) else key.fault_as_a_key:
        _tell(f"{name}: error: {fault}")
    elif isinstance(key, Report) and key.exit_status:
        _tell(key.text())
    return not fault


def _shown(
    options: argparse.Namespace, paths: list[str], results: Iterable[Report | str]
) -> Iterator[Report | str]:
    many = len(paths) > 1
    for done, (path, result) in enumerate(zip(paths, results, strict=True), start=1):
        progress = f"[{done}/{len(paths)}] " * many
        if isinstance(result, str):
            _tell(printable(f"{progress}{path}: error: {result}"))
        elif options.json:
            _tell(progress + _one_line(result))
        else:
            is_brief = many and not options.verbose
            print(progress + _one_line(result) if is_brief else result.text(options.verbose), flush=True)
        yield result


def _write(options: argparse.Namespace, results: dict[str, Report | str]) -> None:
    """Files go by their paths below the folder that holds them all."""
    root = os.path.commonpath([os.path.dirname(os.path.abspath(own)) for own in results])
    named = [(os.path.relpath(path, root), results[path]) for path in sorted(results)]
    if options.csv:
        with options.csv.open(
            "w", encoding="utf-8-sig", errors="replace", newline=""
        ) as file:  # Excel needs the mark
            gradebook.write(file, named)
    if options.html:
        for name, result in named:
            path = options.html / f"{name}.html"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(page(name, result), encoding="utf-8", errors="replace")
