// The check that has most threads, with a GPU to watch from another.

#include "workloads/checks/serve.h"

int main() {
  return stressrig::serve_check(
      R"({"check": "host_memory", "gpus": ["GPU-none"], "duration_s": 0.6, "size_bytes": 4194304})",
      stressrig::run_plain_check);
}
