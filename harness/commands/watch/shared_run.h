#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/files.h"
#include "core/units.h"

namespace stressrig {

// Tasks that are watched apart make one run through a folder that they share. Each records a part
// there, as if it were alone, and whoever comes last gathers the parts. There is no other channel.

inline constexpr const char* kPartsFolder = "parts";

/// part.json.
struct PartLabel {
  std::string node;
  /// The task's number, and how many there are, where a launcher tells.
  std::optional<int64_t> task;
  std::optional<int64_t> tasks;
  /// By the node's time of day: what the part's times count from, and when this was written.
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
  /// How far the node's clock is ahead of that which dates the shared folder's files.
  Duration clock_offset{};
  bool done = false;
};

/// Makes a new part's folder in the run's.
fs::path new_part_folder(const fs::path& run, const PartLabel& label);

/// Once its other files can be read. Only then does it count as a part.
void label_part(const fs::path& part, const PartLabel& label);

void mark_done(const fs::path& part);

/// In the order of their tasks.
std::vector<Part> parts_of(const fs::path& run);

/// Every task is there, and has ended. It is cheap while they have not.
bool all_done(const fs::path& run, std::optional<int64_t> tasks);

/// True for only the first of all tasks to ask for it. It needs no locks of the file system.
bool claim(const fs::path& run, const std::string& duty);
bool is_claimed(const fs::path& run, const std::string& duty);

}  // namespace stressrig
