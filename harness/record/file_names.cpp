#include "harness/record/file_names.h"

#include <re2/re2.h>

#include "core/error.h"
#include "core/text.h"

namespace stressrig {

bool is_run_id(const std::string& name) {
  static const RE2 pattern(R"(\d{8}-\d{6}\.\d{3}-[0-9a-z]{4})");
  return RE2::FullMatch(name, pattern);
}

std::string folder_name(const std::string& scenario) {
  std::string name = printable(scenario, 120);
  for (char& c : name) {
    if (c == '/' || c == '\\') c = '_';
  }
  return name.starts_with('.') ? "_" + name : name;
}

std::string log_file(int attempt, std::optional<int> rank, const std::string& node) {
  return fmt::format("{}/attempt-{}/{}.log", kLogsFolder, attempt,
                     rank ? fmt::format("rank-{}", *rank) : "node-" + folder_name(node));
}

}  // namespace stressrig
