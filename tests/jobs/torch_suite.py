"""Runs PyTorch's own tests of DistributedDataParallel, which ship inside the torch package."""

import os
import re
import tempfile
import unittest

os.environ.update(BACKEND="gloo", WORLD_SIZE="2", GLOO_SOCKET_IFNAME="lo")

from torch.testing._internal.distributed.distributed_test import DistributedTest, TestDistBackend


class Gloo(TestDistBackend, DistributedTest._DistTestBase):
    def setUp(self):
        super().setUp()
        self._spawn_processes()


if __name__ == "__main__":
    names = unittest.defaultTestLoader.getTestCaseNames(Gloo)
    wanted = re.compile("DistributedDataParallel|ddp_|optim|Sampler|monitored|send_recv$")
    for name in filter(wanted.search, names):
        # These need a GPU, and would take seconds each to say so.
        if "CUDA" in name or "needs_gpu" in name:
            continue
        with tempfile.TemporaryDirectory() as folder:
            os.environ["TEMP_DIR"] = folder
            result = Gloo(name).run()
        outcome = "skipped" if result.skipped else "ok" if result.wasSuccessful() else "FAIL"
        print(f"{name} ... {outcome}", flush=True)
