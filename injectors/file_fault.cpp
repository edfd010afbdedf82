#include "injectors/file_fault.h"

#include "core/error.h"

namespace stressrig {

void set_pattern(probe::PathPattern& pattern, const std::string& glob, const fs::path& work_dir) {
  const auto [root, names] = split_glob(glob, work_dir);
  if (root.size() > decltype(pattern.root)::kMaxLength ||
      names.size() > decltype(pattern.glob)::kMaxLength) {
    throw Error("the path {}{} is too long", root, names);
  }
  pattern.root.assign(root.c_str());
  pattern.glob.assign(names.c_str());
}

Param data_path() {
  return {"path", ParamType::path,
          "A glob of the files; * also matches slashes. The default is the built-in data set.",
          std::string(kWorkDirVariable) + "/data/*"};
}

FaultKind file_fault_kind(FaultKind own) {
  own.params.push_back({.name = "probability",
                        .type = ParamType::real,
                        .help = "The probability that each call is affected.",
                        .fallback = "1",
                        .max = 1});
  own.params.push_back({.name = "count",
                        .type = ParamType::integer,
                        .help = "Stop after this many hits on a rank.",
                        .min = 1});
  own.roles = {Role::trainer, Role::loader_worker};
  own.needs_no_process = true;
  own.mechanism = probe_mechanism;
  return own;
}

FileFault::FileFault(const Injection& injection, probe::FileRule::Action action, int error,
                     std::string verb)
    : page_(&injection.target->page()), index_(injection.index), verb_(std::move(verb)) {
  probe::FileRule& rule = page_->files.at(index_);
  set_pattern(rule.files, injection.has("path") ? injection.param("path") : "/dev/shm/*",
              injection.site.work_dir);
  rule.hits.clear();
  rule.delay_us = injection.has("delay") ? parse_duration(injection.param("delay")).count() : 0;
  rule.action = action;
  rule.error = error;
  rule.role = static_cast<int32_t>(injection.plan->process);
  rule.seed = injection.seed;
  rule.probability = parse_real(injection.param("probability"));
  rule.max_hits = injection.has("count") ? parse_integer(injection.param("count")) : INT64_MAX;
  page_->armed_files |= 1U << index_;
}

FileFault::~FileFault() {
  page_->armed_files &= ~(1U << index_);
}

Effect FileFault::poll() {
  const probe::Hits& hits = page_->files.at(index_).hits;
  if (hits.first_us == 0) return {};
  const int64_t count = hits.count;
  return {.evidence =
              fmt::format("{} {}{}", verb_, std::string_view(hits.first.data(), hits.first.size()),
                          count > 1 ? fmt::format(", and {} more", count - 1) : ""),
          .onset = Duration{hits.first_us}};
}

}  // namespace stressrig
