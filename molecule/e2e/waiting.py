"""Polling, and how much a test repeats."""

import os
import time

FULL_COUNTS = os.environ.get("HONEYFARM_COUNTS", "").strip().lower() == "full"


def count(reduced, full):
    return full if FULL_COUNTS else reduced


def until(check, what, timeout=20):
    """Return check()'s first true result. An AssertionError counts as false until the time is up."""
    deadline = time.monotonic() + timeout
    pause = 0.02
    while True:
        last_try = time.monotonic() > deadline
        try:
            if result := check():
                return result
        except AssertionError:
            if last_try:
                raise
        assert not last_try, f"waited {timeout} s for {what}"
        time.sleep(pause)
        pause = min(pause * 1.5, 0.25)
