"""Refusing, before it starts, a job that the memory cannot hold."""

import psutil


def has_room(numbers: int) -> bool:
    """Whether so many numbers fit in memory, with as much again to work in."""
    return numbers < 2**24 or 16 * numbers <= psutil.virtual_memory().available


def require_room(what: str, numbers: int, advice: str) -> None:
    if not has_room(numbers):
        free = psutil.virtual_memory().available / 1e9
        raise MemoryError(
            f"{what} would take {8 * numbers / 1e9:,.1f} GB, and as much again to work with, "
            f"but {free:,.1f} GB is free: {advice}"
        )
