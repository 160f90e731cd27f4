"""The clock and the table that every part of the benchmark uses."""

import statistics
import sys
import time


def timed(call, budget=1.0, most=200):
    """The median CPU time of `call`, repeated for about `budget` seconds, and its first result."""
    times, first = [], None
    while sum(times) < budget and len(times) < most:
        began = time.process_time()
        result = call()
        times.append(time.process_time() - began)
        first = result if first is None else first
        del result
    return statistics.median(times), first


def forget():
    """Empty SymPy's caches and ours, so that a repeated call does its work again."""
    from sympy.core.cache import clear_cache

    clear_cache()
    for module in [own for name, own in sys.modules.items() if name.startswith("bayesteps")]:
        for value in vars(module).values():
            if hasattr(value, "cache_clear") and value.cache_info().maxsize:
                value.cache_clear()


def two_digits(value):
    return f"{float(f'{value:.2g}'):,.10g}"


def duration(seconds):
    size, unit = (1, "s") if seconds >= 0.1 else (1e-3, "ms") if seconds >= 1e-4 else (1e-6, "µs")
    return f"{two_digits(seconds / size)} {unit}"


def table(heading, rows):
    """Print a Markdown table, each row as soon as it is measured."""
    print(f"\n| {' | '.join(heading)} |\n|---|{'--:|' * (len(heading) - 1)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
    print()
