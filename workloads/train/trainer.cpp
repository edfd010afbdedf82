#include "workloads/train/trainer.h"

#include <ATen/Parallel.h>
#include <fcntl.h>
#include <torch/optim/adam.h>
#include <torch/utils.h>
#include <torch/version.h>
#include <unistd.h>

#include <csignal>
#include <optional>
#include <thread>
#include <utility>

#include "core/error.h"
#include "core/hash.h"
#include "probe/stressrig_probe.h"
#include "workloads/data/loader.h"
#include "workloads/train/data_parallel.h"
#include "workloads/train/gpu.h"
#include "workloads/train/metrics.h"
#include "workloads/train/models.h"
#include "workloads/train/tensor_faults.h"
#include "workloads/train/training_state.h"

namespace stressrig::workload {
namespace {

constexpr double kLearningRate = 2e-3;
/// Added to the samples, so that the weights depend on the random state as a real job's do.
constexpr double kNoise = 0.02;

volatile std::sig_atomic_t told_to_end = 0;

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
  Trainer(const TrainOptions& options, const World& world, const Placement& placement)
      : step_time_(options.step_time),
        device_(take_device(placement)),
        model_(seeded_model(options, device_)),
        optimizer_(model_->parameters(), kLearningRate),
        parallel_(world, placement, model_->parameters()),
        features_(torch::zeros({options.data.batch_size, kFeatures})),
        labels_(torch::zeros({options.data.batch_size}, torch::kInt64)) {
    watch_gradient(model_->parameters().front());
    torch::manual_seed(options.seed + 1 + static_cast<uint64_t>(world.rank));
  }

  /// One weight update. Returns this rank's loss before it.
  double step(Loader& loader) {
    stressrig_phase(STRESSRIG_DATA);
    loader.next({features_.data_ptr<float>(), static_cast<size_t>(features_.numel())},
                {labels_.data_ptr<int64_t>(), static_cast<size_t>(labels_.numel())});
    stressrig_phase(STRESSRIG_FORWARD);
    // The padding simulates compute time, so it must not include waits for data or for other ranks.
    const auto earliest_backward = std::chrono::steady_clock::now() + step_time_;
    features_.add_(torch::randn_like(features_), kNoise);
    parallel_.before_forward();
    const torch::Tensor loss =
        torch::cross_entropy_loss(model_->forward(features_.to(device_)), labels_.to(device_));
    std::this_thread::sleep_until(earliest_backward);
    stressrig_phase(STRESSRIG_BACKWARD);
    abort_nccl_if_due(parallel_);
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

  void save(const Checkpoints& checkpoints, Position position) {
    stressrig_phase(STRESSRIG_CHECKPOINT);
    checkpoints.save({position.step, pack_state(position, optimizer_)});
  }

  Position resume(const Checkpoints& checkpoints) {
    const auto found = checkpoints.load([this](int64_t step) { return parallel_.lowest(step); });
    return found ? unpack_state(found->state, optimizer_) : Position{};
  }

  /// The ranks must stop after the same step, whichever of them got the signal.
  bool any_told_to_end() { return parallel_.lowest(told_to_end != 0 ? 0 : 1) == 0; }

  void save_final_weights() const {
    if (stressrig_wants(STRESSRIG_WEIGHTS) == 0) return;
    for_each_weight([](std::string_view bytes) {
      stressrig_weights(bytes.data(), static_cast<int64_t>(bytes.size() / sizeof(float)),
                        sizeof(float));
    });
    stressrig_weights_done();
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

  Duration step_time_;
  torch::Device device_;
  torch::nn::Sequential model_;
  torch::optim::Adam optimizer_;
  DataParallel parallel_;
  torch::Tensor features_;
  torch::Tensor labels_;
};

uint64_t hash_of_settings(const TrainOptions& options, const World& world) {
  const DataOptions& data = options.data;
  return stable_hash(fmt::format("{} {} {} {} {} {} {} {} {}", options.model, options.width,
                                 options.steps_per_epoch, options.seed, world.size, data.samples,
                                 data.sample_size.count, data.decoded_size.count, data.batch_size));
}

/// Runs one rank's training, from its checkpoint to the last step.
class TrainingLoop {
 public:
  TrainingLoop(const TrainOptions& options, const World& world)
      : options_(&options),
        steps_(options.epochs * options.steps_per_epoch),
        metrics_(options.work_dir / fmt::format("loss-rank-{}.csv", world.rank)),
        checkpoints_(options.work_dir / "checkpoints" / fmt::format("rank-{}", world.rank),
                     options.checkpoint.naive, hash_of_settings(options, world)),
        dataset_(options.data, options.work_dir / "data", options.seed, world.rank, world.size) {
    dataset_.write_files();
    // The loader's processes are much smaller if they are forked before the model is created.
    if (!options.checkpoint.in_use() || !checkpoints_.any()) start_loader();
  }

  void run(Trainer& trainer) {
    if (options_->checkpoint.in_use()) position_ = trainer.resume(checkpoints_);
    const int64_t epochs = position_.step / options_->steps_per_epoch;
    rewind_metrics(metrics_, epochs);
    if (position_.step > 0) {
      say(fmt::format("resuming from step {}", position_.step));
      stressrig_resume(position_.step, epochs);
    }
    Loader& loader = loader_ ? *loader_ : start_loader();
    stressrig_begin(steps_);
    while (position_.step < steps_ && take_step(trainer, loader)) {
    }
    trainer.finish();
    if (position_.step >= steps_) {
      say(fmt::format("weights {:016x}", trainer.weights_digest()));
      trainer.save_final_weights();
    }
    loader.finish();
  }

 private:
  Loader& start_loader() {
    return loader_.emplace(dataset_, options_->data, position_.step, steps_);
  }

  /// Returns false if the job must stop after this step.
  bool take_step(Trainer& trainer, Loader& loader) {
    position_.loss += trainer.step(loader);
    ++position_.step;
    stressrig_step();
    if (position_.step % options_->steps_per_epoch == 0) end_epoch();

    const CheckpointOptions& wanted = options_->checkpoint;
    const bool stops = wanted.on_signal && position_.step < steps_ && trainer.any_told_to_end();
    if (stops || (wanted.every > 0 && position_.step % wanted.every == 0)) {
      trainer.save(checkpoints_, position_);
    }
    if (!stops) return true;
    const std::string message =
        fmt::format("saved a checkpoint at step {} and stopped", position_.step);
    say(message);
    stressrig_mitigated("checkpoint_on_signal", message.c_str());
    return false;
  }

  void end_epoch() {
    const int64_t epoch = position_.step / options_->steps_per_epoch;
    const double loss =
        std::exchange(position_.loss, 0) / static_cast<double>(options_->steps_per_epoch);
    append_metrics(metrics_, epoch, loss);
    say(fmt::format("epoch {}/{} loss {:.6f}", epoch, options_->epochs, loss));
    stressrig_epoch();
  }

  const TrainOptions* options_;
  int64_t steps_;
  fs::path metrics_;
  Checkpoints checkpoints_;
  Dataset dataset_;
  std::optional<Loader> loader_;
  Position position_;
};

}  // namespace

void train(const TrainOptions& options, const World& world) {
  // The loader's processes inherit this handler, so they survive a SIGTERM to the whole rank.
  if (options.checkpoint.on_signal) {
    std::ignore = std::signal(SIGTERM, [](int) { told_to_end = 1; });
  }
  TrainingLoop loop(options, world);
  try {
    at::set_num_threads(options.threads);
    at::set_num_interop_threads(1);
    const Placement placement =
        place(options.device, world, options.device == "cpu" ? 0 : usable_gpus());
    // Never destroyed: after a failed collective, c10d's destructors may wait for the dead peer.
    loop.run(*new Trainer(options, world, placement));
  } catch (const c10::Error& error) {
    throw Error("{}", error.what_without_backtrace());
  }
}

std::map<std::string, std::string> describe_build() {
  auto facts = library_versions();
  facts["gpus"] = std::to_string(usable_gpus());
  return facts;
}

}  // namespace stressrig::workload
