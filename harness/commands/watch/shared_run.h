#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/files.h"
#include "core/units.h"

namespace stressrig {

// Tasks that are watched separately form one run through a shared folder. Each task records its own
// part there, independently, and the last task to finish gathers the parts. The tasks have no other
// way to communicate.

inline constexpr const char* kPartsFolder = "parts";

/// The contents of part.json.
struct PartLabel {
  std::string node;
  /// The task's number and the number of tasks, if a launcher provides them.
  std::optional<int64_t> task;
  std::optional<int64_t> tasks;
  /// On the node's wall clock: the zero point of the part's times, and when this label was written.
  Duration origin{};
  Duration written_at{};

  static void fields(auto& self, auto& field) {
    field("node", self.node);
    field("task", self.task);
    field("tasks", self.tasks);
    field("origin_s", self.origin);
    field("written_at_s", self.written_at);
  }
};

struct Part {
  fs::path dir;
  PartLabel label;
  /// How far the node's clock is ahead of the clock that timestamps the shared folder's files.
  Duration clock_offset{};
  bool done = false;
};

/// Creates a folder for a new part inside the run's folder.
fs::path new_part_folder(const fs::path& run, const PartLabel& label);

/// Call this once the part's other files are readable. A folder counts as a part only once it has a
/// label.
void label_part(const fs::path& part, const PartLabel& label);

void mark_done(const fs::path& part);

/// Returns the parts in task order.
std::vector<Part> parts_of(const fs::path& run);

/// Whether every task has a part and has finished. The check is cheap while some have not.
bool all_done(const fs::path& run, std::optional<int64_t> tasks);

/// Returns true only for the first task that claims `duty`. Needs no file system locks.
bool claim(const fs::path& run, const std::string& duty);
bool is_claimed(const fs::path& run, const std::string& duty);
void release_claim(const fs::path& run, const std::string& duty);

}  // namespace stressrig
