"""Runs PyTorch's own tests of DistributedDataParallel, which ship inside the torch package."""

import os
import tempfile
import unittest

os.environ.update(BACKEND="gloo", WORLD_SIZE="2", GLOO_SOCKET_IFNAME="lo")

from torch.testing._internal.distributed.distributed_test import DistributedTest, TestDistBackend

# Most of the others need GPUs, and each takes seconds to start.
TESTS = (
    "test_DistributedDataParallelCPU",
    "test_DistributedDataParallelCPU_grad_is_view",
    "test_DistributedDataParallel_requires_grad",
    "test_ddp_create_graph",
    "test_ddp_logging_data_cpu",
    "test_all_reduce_sum_async",
    "test_all_gather_object_subgroup",
    "test_batch_isend_irecv_gloo",
    "test_monitored_barrier_gloo",
    "test_send_recv_torch_profiler",
)


class Gloo(TestDistBackend, DistributedTest._DistTestBase):
    def setUp(self):
        super().setUp()
        self._spawn_processes()


if __name__ == "__main__":
    for name in TESTS:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["TEMP_DIR"] = folder
            result = unittest.TestResult()
            Gloo(name).run(result)
        outcome = "skipped" if result.skipped else "ok" if result.wasSuccessful() else "FAIL"
        print(f"{name} ... {outcome}", flush=True)
