#include "workloads/train/trainer.h"

#include <ATen/Parallel.h>
#include <fcntl.h>
#include <torch/optim/adam.h>
#include <torch/utils.h>
#include <torch/version.h>
#include <unistd.h>

#include <thread>

#include "core/error.h"
#include "core/hash.h"
#include "probe/stressrig_probe.h"
#include "workloads/data/loader.h"
#include "workloads/train/data_parallel.h"
#include "workloads/train/gpu.h"
#include "workloads/train/models.h"
#include "workloads/train/tensor_faults.h"

namespace stressrig::workload {
namespace {

constexpr double kLearningRate = 2e-3;

void say(const std::string& line) {
  write_all(STDOUT_FILENO, line + "\n");
}

std::map<std::string, std::string> library_versions() {
  auto versions = gpu_library_versions();
  versions["torch"] = TORCH_VERSION;
  return versions;
}

torch::Device take_device(const Placement& placement) {
  for (const auto& [name, version] : library_versions()) {
    stressrig_note(name.c_str(), version.c_str());
  }
  stressrig_note("backend", name_of(placement.backend).c_str());
  stressrig_note("device", placement.gpu < 0 ? "cpu" : "cuda");
  if (placement.gpu < 0) return torch::kCPU;
  stressrig_note("gpu", select_gpu(placement.gpu).c_str());
  return {torch::kCUDA, static_cast<c10::DeviceIndex>(placement.gpu)};
}

torch::nn::Sequential seeded_model(const TrainOptions& options, torch::Device device) {
  torch::manual_seed(options.seed);
  torch::nn::Sequential model = make_model(options.model, options.width);
  model->to(device);
  return model;
}

class Trainer {
 public:
  Trainer(const TrainOptions& options, const World& world, const Placement& placement,
          Loader& loader)
      : loader_(&loader),
        step_time_(options.step_time),
        device_(take_device(placement)),
        model_(seeded_model(options, device_)),
        optimizer_(model_->parameters(), kLearningRate),
        parallel_(world, placement, model_->parameters()),
        features_(torch::zeros({options.data.batch_size, kFeatures})),
        labels_(torch::zeros({options.data.batch_size}, torch::kInt64)) {
    watch_gradient(model_->parameters().front());
  }

  /// One weight update. Returns this rank's loss before it.
  double step() {
    stressrig_phase(STRESSRIG_DATA);
    loader_->next({features_.data_ptr<float>(), static_cast<size_t>(features_.numel())},
                  {labels_.data_ptr<int64_t>(), static_cast<size_t>(labels_.numel())});
    stressrig_phase(STRESSRIG_FORWARD);
    // The padding stands for computing, so it must not absorb a wait for data or for other ranks.
    const auto earliest_backward = std::chrono::steady_clock::now() + step_time_;
    parallel_.before_forward();
    const torch::Tensor loss =
        torch::cross_entropy_loss(model_->forward(features_.to(device_)), labels_.to(device_));
    std::this_thread::sleep_until(earliest_backward);
    stressrig_phase(STRESSRIG_BACKWARD);
    if (!skips_all_reduce()) parallel_.before_backward();
    poison_if_due(loss).backward();
    stressrig_phase(STRESSRIG_OPTIMIZER);
    flip_a_bit_if_due(model_->parameters());
    optimizer_.step();
    optimizer_.zero_grad();
    if (stressrig_wants(STRESSRIG_DIGEST) != 0) stressrig_digest(weights_digest());
    const auto value = loss.item<double>();
    stressrig_loss(value);
    return value;
  }

  /// A reader finds the old file or the new one.
  void save(const fs::path& path) const {
    stressrig_phase(STRESSRIG_CHECKPOINT);
    std::string weights;
    for_each_weight([&](std::string_view bytes) { weights += bytes; });
    fs::create_directories(path.parent_path());
    replace_file(path, weights);
  }

  void finish() { parallel_.finish(); }

  uint64_t weights_digest() const {
    uint64_t digest = 0;
    for_each_weight([&](std::string_view bytes) { digest = stable_hash(bytes, digest); });
    return digest;
  }

 private:
  void for_each_weight(const std::function<void(std::string_view)>& take) const {
    for (const torch::Tensor& parameter : model_->parameters()) {
      const torch::Tensor values = parameter.detach().cpu().contiguous();
      take({static_cast<const char*>(values.const_data_ptr()), values.nbytes()});
    }
  }

  Loader* loader_;
  Duration step_time_;
  torch::Device device_;
  torch::nn::Sequential model_;
  torch::optim::Adam optimizer_;
  DataParallel parallel_;
  torch::Tensor features_;
  torch::Tensor labels_;
};

/// Opens the file anew each time, as experiment trackers do, so a job without descriptors fails.
void append_metrics(const fs::path& path, int64_t epoch, double loss) {
  const Fd file = open_file(path, O_WRONLY | O_CREAT | O_APPEND);
  if (!write_all(file.get(), fmt::format("{},{:.6f}\n", epoch, loss))) {
    throw_errno("cannot write {}", path.string());
  }
}

void run_epochs(const TrainOptions& options, const World& world, Trainer& trainer) {
  const fs::path metrics = options.work_dir / fmt::format("loss-rank-{}.csv", world.rank);
  stressrig_begin(options.epochs * options.steps_per_epoch);
  for (int64_t epoch = 1; epoch <= options.epochs; ++epoch) {
    double loss = 0;
    for (int64_t step = 0; step < options.steps_per_epoch; ++step) {
      loss += trainer.step() / static_cast<double>(options.steps_per_epoch);
      stressrig_step();
      const int64_t done = ((epoch - 1) * options.steps_per_epoch) + step + 1;
      if (options.checkpoint_every > 0 && done % options.checkpoint_every == 0) {
        trainer.save(options.work_dir / "checkpoints" / fmt::format("rank-{}.bin", world.rank));
      }
    }
    append_metrics(metrics, epoch, loss);
    say(fmt::format("epoch {}/{} loss {:.6f}", epoch, options.epochs, loss));
    stressrig_epoch();
  }
}

}  // namespace

void train(const TrainOptions& options, const World& world) {
  Dataset dataset(options.data, options.work_dir / "data", options.seed, world.rank, world.size);
  dataset.write_files();
  Loader loader(std::move(dataset), options.data, options.epochs * options.steps_per_epoch);

  try {
    at::set_num_threads(options.threads);
    at::set_num_interop_threads(1);
    const Placement placement =
        place(options.device, world, options.device == "cpu" ? 0 : usable_gpus());
    // Never destroyed: after a failed collective, c10d's destructors may wait for the dead peer.
    Trainer& trainer = *new Trainer(options, world, placement, loader);
    run_epochs(options, world, trainer);
    trainer.finish();
    say(fmt::format("weights {:016x}", trainer.weights_digest()));
  } catch (const c10::Error& error) {
    throw Error("{}", error.what_without_backtrace());
  }
  loader.finish();
}

std::map<std::string, std::string> describe_build() {
  auto facts = library_versions();
  facts["gpus"] = std::to_string(usable_gpus());
  return facts;
}

}  // namespace stressrig::workload
