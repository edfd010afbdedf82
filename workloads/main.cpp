// stressrig-workload: one rank of a synthetic data-parallel training job.

#include <malloc.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdlib>

#include "core/error.h"
#include "workloads/checks/serve.h"
#include "workloads/train/trainer.h"
#include "workloads/validate/torch_checks.h"

namespace stressrig::workload {
namespace {

template <class Value>
void add_quantity(CLI::App& app, const std::string& flag, Value& value,
                  Value (*parse)(std::string_view), const std::string& help) {
  app.add_option_function<std::string>(
         flag, [&value, parse](const std::string& text) { value = parse(text); }, help)
      ->default_str(exact_text(value));
}

void add_options(CLI::App& app, TrainOptions& options, std::string& work_dir) {
  app.option_defaults()->always_capture_default();
  app.add_option("--model", options.model, "The model")
      ->check(CLI::IsMember({"mlp", "cnn", "transformer"}));
  app.add_option("--width", options.width, "The model's width")->check(CLI::PositiveNumber);
  app.add_option("--epochs", options.epochs, "Epochs to train")->check(CLI::PositiveNumber);
  app.add_option("--steps-per-epoch", options.steps_per_epoch, "Weight updates in an epoch")
      ->check(CLI::PositiveNumber);
  app.add_option("--batch-size", options.data.batch_size, "Samples in a rank's step")
      ->check(CLI::PositiveNumber);
  add_quantity(app, "--step-time", options.step_time, parse_duration,
               "The minimum time for a step");
  app.add_option("--checkpoint-every", options.checkpoint.every,
                 "Steps between checkpoints; 0 is never")
      ->check(CLI::NonNegativeNumber);
  app.add_option("--checkpoint-naive", options.checkpoint.naive,
                 "Overwrite one checkpoint, and check no checksum: true or false");
  app.add_flag("--checkpoint-on-signal", options.checkpoint.on_signal,
               "On SIGTERM to any rank, all ranks save a checkpoint and exit");
  app.add_option("--threads", options.threads, "Compute threads")->check(CLI::PositiveNumber);
  app.add_option("--device", options.device, "Where to compute")
      ->check(CLI::IsMember({"auto", "cpu", "cuda"}));
  app.add_option("--seed", options.seed, "Seeds the data, its order and the weights");
  app.add_option("--samples", options.data.samples, "Files in the data set")
      ->check(CLI::PositiveNumber);
  add_quantity(app, "--sample-size", options.data.sample_size, parse_size, "The size of a file");
  add_quantity(app, "--decoded-size", options.data.decoded_size, parse_size,
               "A sample's size in memory; 0 means four times the file size");
  app.add_option("--workers", options.data.workers, "Reading processes; 0 reads in the trainer")
      ->check(CLI::NonNegativeNumber);
  app.add_option("--cache", options.data.cache, "Keep decoded samples in memory: true or false");
  app.add_option("--shared-memory", options.data.shared_memory,
                 "Workers hand batches over in /dev/shm: true or false");
  add_quantity(app, "--cache-max", options.data.cache_max, parse_size,
               "The maximum size of the cache; 0 means no limit");
  app.add_option("--read-retries", options.data.read_retries, "Retries of a failed read")
      ->check(CLI::NonNegativeNumber);
  add_quantity(app, "--read-backoff", options.data.read_backoff, parse_duration,
               "The wait before the first retry; it doubles each time");
  app.add_option("--loader-respawns", options.data.loader_respawns,
                 "The maximum number of times to restart a lost loader")
      ->check(CLI::NonNegativeNumber);
  app.add_option("--work-dir", work_dir,
                 "The folder for the data set and checkpoints; by default a temporary one")
      ->envname("STRESSRIG_WORK_DIR");
}

int run(int argc, char** argv, fs::path& temporary) {
  CLI::App app(
      "One rank of a synthetic data-parallel training job. It reads RANK, WORLD_SIZE, LOCAL_RANK, "
      "MASTER_ADDR and MASTER_PORT, and trains alone without them.",
      "stressrig-workload");
  app.footer("Example:\n  torchrun --nproc-per-node 2 --no-python stressrig-workload --model cnn");
  TrainOptions options;
  std::string work_dir;
  bool describe = false;
  add_options(app, options, work_dir);
  app.add_flag("--describe", describe, "Print library versions and the number of usable GPUs");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  if (describe) {
    for (const auto& [key, value] : describe_build()) std::cout << key << ' ' << value << '\n';
    return 0;
  }
  if (work_dir.empty()) temporary = temporary_folder() / ("workload-" + random_name(12));
  options.work_dir = work_dir.empty() ? temporary : fs::path(work_dir);
  train(options, World::from_environment());
  return 0;
}

}  // namespace
}  // namespace stressrig::workload

int main(int argc, char** argv) {
  // --check is internal to `stressrig validate`.
  const bool checks = argc == 3 && argv[1] == std::string_view("--check");
  // By default, malloc reserves 64 MiB of address space when a thread first allocates, and keeps
  // freed blocks for a while. Either would make the job hit a memory limit at a different step in
  // each run.
  if (!checks) {
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, 128 * 1024);
  }
  // Ignore SIGPIPE, as Python does. Gloo's write to a dead peer then returns an error instead of
  // silently killing the process.
  std::ignore = std::signal(SIGPIPE, SIG_IGN);

  int code = 0;
  stressrig::fs::path temporary;
  try {
    code = checks ? stressrig::serve_check(argv[2], stressrig::workload::run_torch_check)
                  : stressrig::workload::run(argc, argv, temporary);
  } catch (const std::exception& error) {
    // No allocation here: the error may be that there is no memory.
    dprintf(STDERR_FILENO, "error: %s\n", error.what());
    code = dynamic_cast<const stressrig::InputError*>(&error) != nullptr ? 2 : 1;
  }
  std::error_code ignored;
  if (!temporary.empty()) stressrig::fs::remove_all(temporary, ignored);
  std::cout.flush();
  // Skip static destructors, because c10d's threads are still running.
  _exit(code);
}
