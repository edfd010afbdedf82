#include "injectors/gpu_fault.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "core/error.h"
#include "core/text.h"

namespace stressrig {
namespace {

// The co-tenant reports one line, which starts with one of these bytes.
constexpr char kInPlace = '+';
constexpr char kFailed = '-';

int be_tenant(const std::string& uuid, Duration longest, const GpuTenant::TenantWork& work,
              int news) {
  prctl(PR_SET_NAME, "co-tenant");
  setenv("CUDA_VISIBLE_DEVICES", uuid.c_str(), 1);
  try {
    const gpu::Device device(0);
    work(device, monotonic_now() + longest,
         [&](const std::string& evidence) { write_all(news, kInPlace + evidence + "\n"); });
    return 0;
  } catch (const Error& error) {
    write_all(news, fmt::format("{}{}\n", kFailed, error.what()));
    return 1;
  }
}

}  // namespace

Mechanism gpu_mechanism(const HostFeatures& host, Role /*role*/) {
  if (!host.no_gpu) return {"cuda_driver"};
  return {.why = host.no_gpu, .advice = "use a node with an NVIDIA GPU"};
}

FaultKind on_gpu(FaultKind kind) {
  kind.roles = {Role::trainer};
  kind.needs_reported_progress = true;
  kind.needs_gpu = [](const PlannedFault&) { return true; };
  kind.mechanism = gpu_mechanism;
  return kind;
}

Param max_time_param(const char* fallback) {
  return {.name = "max_time",
          .type = ParamType::duration,
          .help = "The fault ends by itself after this long.",
          .fallback = fallback,
          .min = 0.001,
          .max = 3600};
}

GpuTenant::GpuTenant(const Injection& injection, const TenantWork& work)
    : target_(injection.target) {
  const std::string uuid(target_->page().gpu.data(), target_->page().gpu.size());
  if (uuid.empty()) throw Error("the trainer was not using a GPU when the fault was due");
  const Duration longest = parse_duration(injection.param("max_time"));
  Pipe news;
  tenant_ = &target_->start_helper(
      [&] { return be_tenant(uuid, longest, work, news.writer.get()); }, {news.writer.get()});
  news_ = std::move(news.reader);
  set_nonblocking(news_.get());
}

GpuTenant::~GpuTenant() {
  tenant_->send_signal(SIGKILL);
}

Effect GpuTenant::poll() {
  const auto end = target_->end_of(tenant_->pid());
  read_some(news_.get(), heard_);
  const size_t length = heard_.find('\n');
  if (length == std::string::npos) {
    if (end) throw Error("the co-tenant {}", end->describe());
    return {.pending = true};
  }
  const std::string line = heard_.substr(1, length - 1);
  if (heard_.front() == kFailed) throw Error("the co-tenant failed: {}", line);
  return {.evidence = line};
}

}  // namespace stressrig
