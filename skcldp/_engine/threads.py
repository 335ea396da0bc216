"""One shared thread pool for kernels that release the GIL."""

import contextvars
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent import futures
from contextlib import suppress
from functools import partial
from typing import TypeVar

from .._checks.quotas import usable_cpus
from .._checks.scalars import check_integer

Task = TypeVar("Task")

MAX_WORKERS = 1024

_pool: futures.Executor | None = None
_local = threading.local()


def _reset_pool() -> None:
    global _pool
    with suppress(RuntimeError):  # once the main thread has ended, Python gives no pool
        _pool = futures.ThreadPoolExecutor(MAX_WORKERS, thread_name_prefix="skcldp")


_reset_pool()
if hasattr(os, "register_at_fork"):
    # A forked child has the pool's bookkeeping but none of its threads.
    os.register_at_fork(after_in_child=_reset_pool)


def count_threads(workers: object, worthwhile: float = MAX_WORKERS) -> int:
    """Return the number of threads that ``workers=`` asks for.

    `worthwhile` is how many threads the job could keep busy. It caps the default only.
    """
    if workers is None:
        if worthwhile < 2 or getattr(_local, "in_task", False):
            return 1
        limit = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
        allowed = int(limit) if limit.isdecimal() and int(limit) else MAX_WORKERS
        return int(min(usable_cpus(), allowed, worthwhile))
    if type(workers) is int and 0 < workers <= MAX_WORKERS:
        return workers
    count = check_integer("workers", workers, -usable_cpus(), MAX_WORKERS)
    if count == 0:
        raise ValueError("workers must be positive, -1 for all CPUs or None, got 0")
    return count if count > 0 else usable_cpus() + 1 + count


def _offer(call: Callable[[], None]) -> futures.Future[None]:
    """Offer a call to the pool, which refuses at exit and at the system's limit on threads."""
    # The future is our own, since a pool that refuses may still run the call later.
    future: futures.Future[None] = futures.Future()

    def start() -> None:
        if future.set_running_or_notify_cancel():
            try:
                call()
                future.set_result(None)
            except BaseException as error:
                future.set_exception(error)

    if _pool is not None:
        with suppress(RuntimeError):
            # Without the GIL, a thread would keep the NumPy and warning settings of the call that
            # happened to start it.
            _pool.submit(contextvars.copy_context().run, start)
    return future


def run_queues(work: Callable[[Task], object], queues: Sequence[Iterable[Task]]) -> None:
    """Call `work` on every task, with one thread for each queue and a queue's tasks in order.

    No two queues may draw on one iterator; `shared_queues` makes some that share their tasks.
    An error or Ctrl-C stops every queue after its current task, so keep tasks short.
    """
    failed = False

    def run(queue: Iterable[Task]) -> None:
        nonlocal failed
        nested = getattr(_local, "in_task", False)
        _local.in_task = True
        try:
            for task in queue:
                if failed:
                    return
                work(task)
        except BaseException:
            failed = True
            raise
        finally:
            _local.in_task = nested

    others = []
    try:
        for queue in queues[1:]:
            others.append(_offer(partial(run, queue)))
        run(queues[0])
        for queue, future in zip(queues[1:], others, strict=True):
            # A queue that no thread has started is run here, so work goes on without the pool.
            if future.cancel():
                run(queue)
            else:
                future.result()
    except BaseException:
        failed = True
        futures.wait([future for future in others if not future.cancel()])
        raise


def shared_queues(tasks: Iterable[Task], count: int) -> list[Iterator[Task]]:
    """Return `count` queues, of which the first to ask gets the next task."""
    # One iterator would not do: without the GIL, it can give the same item to two threads.
    waiting = deque(tasks)

    def take() -> Iterator[Task]:
        with suppress(IndexError):
            while True:
                yield waiting.popleft()

    return [take() for _ in range(count)]


def run_tasks(work: Callable[[Task], object], tasks: Sequence[Task], threads: int) -> None:
    """Call `work` on every task, each on whichever thread is free."""
    count = min(threads, len(tasks))
    run_queues(work, shared_queues(tasks, count) if count > 1 else [tasks])
