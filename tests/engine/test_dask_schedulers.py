"""Lazy results are the same on a cluster, and with query planning."""

import dask.array as da
import pytest
import zarr
from distributed import Client, LocalCluster
from lazy_arrays import computed
from lazy_arrays import nothing_is_computed_unasked as nothing_is_computed_unasked
from support import strategies as make
from support.descriptors import MAPS, assert_same
from support.scripts import run_script

import skcldp
from skcldp import Grid, Windows


def test_a_cluster_of_two_processes_from_zarr_to_zarr(tmp_path):
    pixels = make.patchwork((300, 410))
    mask = pixels.cumsum(axis=1) > 3000
    zarr.open(tmp_path / "in", mode="w", shape=pixels.shape, chunks=(128, 100), dtype="u1")[:] = (
        pixels
    )
    image = da.from_zarr(str(tmp_path / "in"))
    calls = {
        **{name: MAPS[name] for name in ("local_binary_pattern", "block_dct_sign")},
        "stepped": lambda image: skcldp.block_dct_sign(image, step=3),
        "magnitude": lambda image: skcldp.cldp(image, mode="wrap").magnitude,
        "grid": lambda image: skcldp.multiscale_cldp(image, regions=Grid(2, 2), mask=mask),
        "windows": lambda image: skcldp.dct_sign_histogram(image, regions=Windows(48, 14)),
    }
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    scheduler = {"dashboard_address": "127.0.0.1:0"}  # its health routes, on loopback too
    with (
        LocalCluster(n_workers=2, processes=True, scheduler_kwargs=scheduler, **options) as cluster,
        Client(cluster) as client,
    ):
        for name, call in calls.items():
            call(image).to_zarr(str(tmp_path / name))
            assert_same(zarr.open(tmp_path / name, mode="r")[:], call(pixels))
        persisted = (image / 255).persist()
        codes = skcldp.cldp(persisted, thresholds=skcldp.pattern_thresholds(persisted))
        assert_same(computed(codes, client), skcldp.cldp(pixels / 255))
        shuffled = image.rechunk((40, -1), method="p2p")
        counts = skcldp.pattern_histogram(shuffled)
        assert_same(client.compute(counts).result(60), skcldp.pattern_histogram(pixels))
        tasks_run = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert len(tasks_run) == 2
    assert min(tasks_run.values()) > 0


def test_everything_works_with_query_planning():
    pytest.importorskip("dask", "2025.4", "the query planning of older releases lacks the basics")
    run_script("""
        import dask
        dask.config.set({"array.query-planning": True})
        import dask.array as da
        import numpy as np
        import skcldp
        from support.descriptors import FUNCTIONS, HISTOGRAMS, assert_same, each_map
        from support.strategies import patchwork

        def check(call, *arrays):
            lazy = call(*(da.from_array(array, 25)[::-1] * 1 for array in arrays))
            assert hasattr(lazy[0] if isinstance(lazy, tuple) else lazy, "expr")
            expected = call(*(array[::-1] * 1 for array in arrays))
            assert_same(each_map(lambda each: each.compute(), lazy), expected)

        image, labels = patchwork((61, 70)) / 255, np.indices((61, 70))[1] // 30
        for describe in FUNCTIONS.values():
            check(describe, image)
            check(lambda x, m: describe(x, mask=m), image, labels < 2)
        for describe in HISTOGRAMS.values():
            check(lambda x: describe(x, regions=skcldp.Windows(30, 9)), image)
            check(lambda x, k: describe(x, regions=k), image, labels)
        check(lambda x: skcldp.cldp(x, thresholds=skcldp.pattern_thresholds(x[:30])), image)
        check(lambda x: skcldp.cldp(skcldp.cldp(x).magnitude, mode="wrap"), image)
        check(lambda x: skcldp.cldp(x, channel_axis=1), np.stack([image, image[::-1]], 1))
        check(lambda x: skcldp.clbp(x, spacing=(1, 1, 2)), image.reshape(61, 7, 10))
        table = skcldp.texture_table(da.from_array(image, 25), da.from_array(labels, 25))
        assert table["n_pixels"].tolist() == [61 * 30, 61 * 10]
    """)
