#include "harness/record/run_writer.h"

#include <fcntl.h>

#include <ctime>
#include <utility>

#include "core/json.h"
#include "harness/record/file_names.h"

namespace stressrig {
namespace {

/// A name is the user's text; as a folder it must stay one visible entry of `out`.
std::string folder_name(const std::string& scenario) {
  std::string name = printable(scenario, 120);
  for (char& c : name) {
    if (c == '/' || c == '\\') c = '_';
  }
  return name.starts_with('.') ? "_" + name : name;
}

/// The time in UTC, so that runs sort in order, and enough chance that no two are alike.
std::string new_run_id() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  tm utc{};
  gmtime_r(&now.tv_sec, &utc);
  return fmt::format("{:04}{:02}{:02}-{:02}{:02}{:02}.{:03}-{}", utc.tm_year + 1900, utc.tm_mon + 1,
                     utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec, now.tv_nsec / 1'000'000,
                     random_name(4));
}

std::string log_name(int rank) {
  return fmt::format("{}/rank-{}.log", kLogsFolder, rank);
}

void write_json(const fs::path& path, const Json& json) {
  replace_file(path, json_text(json, 2) + "\n");
}

}  // namespace

RunWriter::RunWriter(const fs::path& out, const std::string& scenario,
                     const std::string& plan_yaml) {
  try {
    const fs::path parent = out / folder_name(scenario);
    fs::create_directories(parent);
    do {
      dir_ = parent / new_run_id();
    } while (!fs::create_directory(dir_));
    fs::create_directories(dir_ / kLogsFolder);
  } catch (const fs::filesystem_error& error) {
    throw Error("cannot make the folder {}: {}", error.path1().string(), error.code().message());
  }
  replace_file(dir_ / kPlanFile, plan_yaml);
  buffer_of(kObservationsFile);
  buffer_of(kFaultsFile);
}

void RunWriter::write_environment(const HostReport& host,
                                  const std::map<std::string, std::string>& job) {
  Json environment{{"format", kRecordFormat}, {"stressrig", host.stressrig}};
  for (const char* key : {"torch", "cuda", "nccl", "device", "backend", "gpu"}) {
    environment[key] = job.contains(key) ? Json(job.at(key)) : Json();
  }
  environment["hosts"] = encode(std::vector{host});
  write_json(dir_ / kEnvironmentFile, environment);
}

void RunWriter::write_result(const RunResult& result) {
  write_json(dir_ / kResultFile, encode(result));
}

std::string& RunWriter::buffer_of(const std::string& name) {
  Stream& stream = streams_[name];
  if (!stream.file) stream.file = open_file(dir_ / name, O_WRONLY | O_CREAT | O_APPEND);
  return stream.buffer;
}

void RunWriter::append(const Observation& observation) {
  buffer_of(kObservationsFile) += json_text(encode(observation)) + "\n";
  if (!observation.rank) return;
  std::string& log = buffer_of(log_name(*observation.rank));
  if (const auto* line = std::get_if<LogLine>(&observation.event)) log += line->text + "\n";
  if (const auto* gap = std::get_if<Dropped>(&observation.event);
      gap != nullptr && gap->what == kDroppedLogLines) {
    log += fmt::format("[stressrig: {} lines dropped here]\n", gap->count);
  }
}

void RunWriter::append(const FaultEntry& entry) {
  buffer_of(kFaultsFile) += json_text(encode(entry)) + "\n";
}

void RunWriter::flush() {
  for (auto& [name, stream] : streams_) {
    if (!write_all(stream.file.get(), std::exchange(stream.buffer, {}))) {
      throw_errno("cannot write {}", (dir_ / name).string());
    }
  }
}

}  // namespace stressrig
