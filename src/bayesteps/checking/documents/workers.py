"""Checking many files on every core. A step that outlasts its time is given up, and its worker replaced."""

import gc
import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from multiprocessing.connection import Connection, wait
from pathlib import Path

from bayesteps.checking.documents.report import Report
from bayesteps.syntax.errors import ReadError
from bayesteps.syntax.sources import FileError, from_file

MAX_TIME_OUTS = 3  # in one file; the steps after that are not tried
_READING_SECONDS = 60.0  # at least this long is allowed for starting up and reading a file


@dataclass(frozen=True)
class Job:
    path: str
    assume: tuple[str, ...]
    wrt: tuple[str, ...]
    key: str | None = None
    given_up: tuple[int, ...] = ()

    def abandons(self, step: int) -> str:
        is_late = step in self.given_up or (len(self.given_up) >= MAX_TIME_OUTS and step > self.given_up[-1])
        return "the time limit for one step was reached" * is_late


def _follow_the_parent() -> None:
    """A command that is killed cannot stop its workers, so each watches for that."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _serve(connection: Connection) -> None:
    """For each job, send the number of every step as it starts, then the report or what stopped it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_follow_the_parent, daemon=True).start()
    gc.disable()  # modules are no garbage, and need not be searched for it again and again
    from bayesteps.checking.documents.keys.key import Key
    from bayesteps.checking.documents.outline import passages_of
    from bayesteps.checking.documents.whole import check_sources

    gc.freeze()
    gc.enable()

    @cache
    def key_in(path: str | None, assume: tuple[str, ...]) -> Key | None:
        return None if path is None else Key(passages_of(from_file(Path(path))), assume)

    def starting(step: int, line: int) -> None:
        connection.send(step)

    with suppress(EOFError, BrokenPipeError):
        while job := connection.recv():
            try:
                found, key = from_file(Path(job.path)), key_in(job.key, job.assume)
                connection.send(
                    check_sources(job.path, found, job.assume, job.wrt, starting, job.abandons, key)
                )
            except FileError as error:
                connection.send(str(error))
            except ReadError as error:
                connection.send(f"--assume or --wrt is not read: {error}")
            except Exception as error:
                connection.send(f"the checker failed on this file ({type(error).__name__}: {error})")


class _Worker:
    def __init__(self) -> None:
        processes = multiprocessing.get_context("spawn")  # the one way that every system has
        self.connection, theirs = processes.Pipe()
        self.process = processes.Process(target=_serve, args=(theirs,), daemon=True)
        self.process.start()
        theirs.close()

    def begin(self, number: int, job: Job, seconds: float) -> None:
        self.number, self.job = number, job
        self.step: int | None = None
        self.deadline = time.monotonic() + max(seconds, _READING_SECONDS)
        self.connection.send(job)

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.connection.close()


def check_files(jobs: Sequence[Job], seconds: float) -> Generator[Report | str]:
    """For each job in order, its report, or the reason that there is none."""
    waiting = deque(enumerate(jobs))
    cores = os.process_cpu_count() or 1
    idle: list[_Worker] = []
    busy: list[_Worker] = []
    results: dict[int, Report | str] = {}
    try:
        for number in range(len(jobs)):
            while number not in results:
                while waiting and len(busy) < cores:
                    busy.append(idle.pop() if idle else _Worker())
                    busy[-1].begin(*waiting.popleft(), seconds)
                wait(
                    [own.connection for own in busy],
                    max(min(own.deadline for own in busy) - time.monotonic(), 0),
                )
                for worker in list(busy):
                    outcome = _progress(worker, seconds)
                    if outcome is None:
                        continue
                    busy.remove(worker)
                    idle += [worker] * worker.process.is_alive()
                    if isinstance(outcome, Job):
                        waiting.appendleft((worker.number, outcome))
                    else:
                        results[worker.number] = outcome
            yield results.pop(number)
    finally:
        for worker in (*idle, *busy):
            worker.stop()


def _progress(worker: _Worker, seconds: float) -> Report | str | Job | None:
    """A worker's result, the job to try next if it is stuck or dead, or None if it is still at work."""
    with suppress(EOFError, ConnectionError):
        while worker.connection.poll():
            message = worker.connection.recv()
            if not isinstance(message, int):
                return message
            allowed = max(seconds, _READING_SECONDS) if worker.job.abandons(message) else seconds
            worker.step, worker.deadline = message, time.monotonic() + allowed
        if time.monotonic() < worker.deadline:
            return None
    worker.stop()
    if worker.step is None or worker.job.abandons(worker.step):
        return "reading it passed the time limit"
    return replace(worker.job, given_up=(*worker.job.given_up, worker.step))
