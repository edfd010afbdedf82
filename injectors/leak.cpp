#include <cctype>

#include "core/error.h"
#include "injectors/fault.h"

namespace stressrig {
namespace {

using Resource = probe::LeakRule::Resource;

// These caps protect the host from a leak when the job has no lower limit.
constexpr int64_t kMaxDescriptors = 100'000;
constexpr int64_t kMaxThreads = 2'000;

Resource resource_named(const std::string& name) {
  if (name == "file_descriptors") return Resource::descriptors;
  if (name == "device_memory") return Resource::gpu_memory;
  return name == "threads" ? Resource::threads : Resource::memory;
}

bool is_memory(Resource resource) {
  return resource == Resource::memory || resource == Resource::gpu_memory;
}

/// The most that a leak may take. GPU memory needs no cap, because allocation fails when the GPU is
/// full.
int64_t safe_total(Resource resource, const Injection& injection) {
  switch (resource) {
    case Resource::memory: return injection.memory_budget.count;
    case Resource::descriptors: return kMaxDescriptors;
    case Resource::threads: return kMaxThreads;
    default: return INT64_MAX;
  }
}

bool is_size(const std::string& amount) {
  return std::isalpha(static_cast<unsigned char>(amount.back())) != 0;
}

int64_t parse_amount(const std::string& amount) {
  return is_size(amount) ? parse_size(amount).count : parse_integer(amount);
}

class Leak : public Fault {
 public:
  explicit Leak(const Injection& injection)
      : page_(&injection.target->page()),
        index_(injection.index),
        rule_(&page_->leaks.at(index_)),
        resource_(resource_named(injection.param("resource"))) {
    const int64_t safe = safe_total(resource_, injection);
    const int64_t wanted = injection.has("max") ? parse_amount(injection.param("max")) : INT64_MAX;
    cut_short_ = wanted > safe;
    bound_ = std::min(wanted, safe);
    rule_->hits.clear();
    rule_->resource = resource_;
    rule_->period = injection.param("per") == "step" ? probe::LeakRule::Period::step
                                                     : probe::LeakRule::Period::epoch;
    rule_->unchecked = injection.param("unchecked") == "true";
    rule_->amount = parse_amount(injection.param("amount"));
    rule_->reserve = parse_size(injection.param("reserve")).count;
    rule_->max_total = bound_;
    page_->armed_leaks |= 1U << index_;
  }

  ~Leak() override { page_->armed_leaks &= ~(1U << index_); }

  Effect poll() override {
    if (rule_->hits.first_us == 0) return {};
    if (cut_short_ && rule_->total >= bound_ && !rule_->exhausted) {
      throw Error(
          "the leak reached {}, the most that is safe on this host, before any limit; set a lower "
          "one in cluster.limits, or give the leak a max",
          quantity(bound_));
    }
    return {.evidence = fmt::format("leaked {}{}", quantity(rule_->total),
                                    rule_->exhausted ? ", until the resource ran out" : ""),
            .onset = Duration{rule_->hits.first_us}};
  }

 private:
  std::string quantity(int64_t amount) const {
    if (is_memory(resource_)) return rounded_text(Bytes{amount});
    return fmt::format("{} {}", amount, resource_ == Resource::threads ? "threads" : "descriptors");
  }

  probe::Page* page_;
  uint32_t index_;
  probe::LeakRule* rule_;
  Resource resource_;
  int64_t bound_ = 0;
  bool cut_short_ = false;
};

std::optional<ValidationError> check_leak(const PlannedFault& fault) {
  const std::string& resource = fault.params.at("resource");
  const bool memory = is_memory(resource_named(resource));
  for (const char* key : {"amount", "max"}) {
    const auto amount = fault.params.find(key);
    if (amount == fault.params.end() || is_size(amount->second) == memory) continue;
    return ValidationError{
        key,
        memory
            ? fmt::format("the size '{0}' has no unit; did you mean '{0}MiB'?", amount->second)
            : fmt::format("a leak of {} takes a count; write a number without a unit", resource)};
  }
  if (resource != "host_memory" && fault.params.at("unchecked") == "true") {
    return ValidationError{"unchecked", "only a leak of host_memory can be unchecked"};
  }
  return std::nullopt;
}

std::vector<Cause> causes_of_leak(const PlannedFault& fault) {
  const Resource resource = resource_named(fault.params.at("resource"));
  if (is_memory(resource)) return {Cause::memory_leak};
  return {resource == Resource::threads ? Cause::pid_exhaustion : Cause::fd_exhaustion};
}

ParamValues draw_leak(Rng& rng) {
  const auto resource =
      rng.one_of<std::string>({"host_memory", "host_memory", "file_descriptors", "threads"});
  return {{"resource", resource},
          {"amount", std::to_string(rng.between(2, 6)) + (resource == "host_memory" ? "MiB" : "")},
          {"per", "step"}};
}

}  // namespace

FaultKind leak_kind() {
  return {
      .name = "leak",
      .summary = "Makes the trainer leak a resource after each epoch or step.",
      .params =
          {
              {.name = "resource",
               .type = ParamType::word,
               .help = "What leaks.",
               .fallback = "host_memory",
               .words = {"host_memory", "device_memory", "file_descriptors", "threads"}},
              {.name = "amount",
               .type = ParamType::amount,
               .help = "How much each time.",
               .required = true,
               .min = 1},
              {.name = "per",
               .type = ParamType::word,
               .help = "How often.",
               .fallback = "epoch",
               .words = {"epoch", "step"}},
              {.name = "max", .type = ParamType::amount, .help = "Stop at this total.", .min = 1},
              {"unchecked", ParamType::boolean,
               "Crash by using a failed allocation, as careless native code does.", "false"},
              {"reserve", ParamType::size,
               "Extra address space that an unchecked leak briefly allocates each time.", "8MiB"},
          },
      .roles = {Role::trainer},
      .causes = {Cause::memory_leak, Cause::fd_exhaustion, Cause::pid_exhaustion},
      .causes_of = causes_of_leak,
      .effects = {Cause::host_oom, Cause::device_oom, Cause::process_crash},
      .steps_to_show = INT32_MAX,
      .needs_reported_progress = true,
      .takes_memory = true,
      .needs_no_process = true,
      .needs_gpu =
          [](const PlannedFault& fault) { return fault.params.at("resource") == "device_memory"; },
      .check = check_leak,
      .draw = draw_leak,
      .mechanism = probe_mechanism,
      .inject = make_fault<Leak>,
  };
}

}  // namespace stressrig
