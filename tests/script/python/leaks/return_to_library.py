"""A library of the host's calls a function, and would get its result."""

import atexit
import os
import sched

import cleave

key = cleave.secret(os.environ["SECRET"])


def job():
    return key  # stops here


def show(function):
    scheduler = sched.scheduler()
    print(function(), scheduler.empty())


atexit.register(lambda: None)
show(job)
