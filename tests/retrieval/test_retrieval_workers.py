"""Threads, processes and clusters make the same index."""

import multiprocessing
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

from support.pictures import made_up

from skcldp.retrieval import ImageIndex


def check_executor(executor, folder):
    (folder / "bad.png").touch()
    here, there, messages = ImageIndex(), ImageIndex(), []
    report = there.add(folder, executor=executor, on_error=messages.append)
    assert report == here.add(folder, workers=1, on_error=messages.append)
    assert (report.added, len(messages)) == (6, 2)
    assert there.search(made_up(9)) == here.search(made_up(9))


def test_process_pool(folder):
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        check_executor(pool, folder)
        assert pool.submit(abs, -1).result() == 1


def test_dask_cluster(folder):
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    scheduler = {"dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, processes=True, scheduler_kwargs=scheduler, **options) as cluster,
        Client(cluster) as client,
    ):
        check_executor(client.get_executor(), folder)
        computed = client.run(lambda dask_worker: dask_worker.state.executed_count)
        assert sum(computed.values()) == 7


def test_threads_share_an_index(tmp_path):
    index, start = ImageIndex(tmp_path / "index"), threading.Barrier(4)

    def add_and_find(number):
        if number < 4:
            start.wait()
        index.add(made_up(number), key=number)
        return index.search(made_up(number))[0].key

    with index, ThreadPoolExecutor(4) as pool:
        assert list(pool.map(add_and_find, range(16))) == list(range(16))
