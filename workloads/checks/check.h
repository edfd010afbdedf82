// The messages between `validate` and the processes that run its checks.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "core/error.h"
#include "core/named_enum.h"
#include "core/units.h"
#include "harness/model/vocabulary.h"

namespace stressrig {

/// A defect that is created on purpose, to show that a check catches it.
STRESSRIG_NAMED_ENUM(Plant, flipped_bit, wrong_product, slow_device, slow_link, read_error)

/// The check that one process must run.
struct CheckRequest {
  std::string check;
  /// The process's CUDA_VISIBLE_DEVICES. Empty for a check of the host.
  std::vector<std::string> gpus;
  /// The length of the timed part.
  Duration duration{};
  /// The size of the check's buffer, file or largest matrix.
  Bytes size;
  std::string scratch;
  /// Only the code that plants the defect may read this. The code that detects it must not.
  std::optional<Plant> plant;

  static void fields(auto& self, auto& field) {
    field("check", self.check);
    field("gpus", self.gpus);
    field("duration_s", self.duration);
    field("size_bytes", self.size);
    field("scratch", self.scratch);
    field("plant", self.plant);
  }
};

/// How a figure is compared with the same figure from other nodes, other devices or a baseline.
///  - `gpu`, `cpu`, `storage`, `network`: a rate, which may be lower by that rule's tolerance.
///  - `amount`: a count or a size. It has a small tolerance, and must also reach its own `limit`.
///  - `usual`: a text, which must match the majority if there is one.
///  - `agreed`: a text, which must be the same everywhere.
STRESSRIG_NAMED_ENUM(Rule, none, gpu, cpu, storage, network, amount, usual, agreed)

/// One result of a check. The check sets the verdict, and later comparisons can only make it worse.
struct Figure {
  std::string name;
  std::optional<std::string> gpu_uuid;
  /// Which part was measured, if a node has several, such as RDMA ports.
  std::optional<std::string> part;
  std::optional<double> value;
  std::string unit;
  std::optional<std::string> text;
  /// The lowest value that passes. For an error count, the highest.
  std::optional<double> limit;
  Verdict verdict = Verdict::pass;
  std::string detail;
  Rule rule = Rule::none;
  /// Figures are comparable if they have the same name and kind.
  std::string kind;
  std::string check;

  void flag(Verdict worse, const std::string& why) {
    if (verdict == Verdict::fail) return;
    verdict = worse;
    detail = why;
  }

  static void fields(auto& self, auto& field) {
    field("name", self.name);
    field("gpu_uuid", self.gpu_uuid);
    field.unless("part", self.part, std::nullopt);
    field("value", self.value);
    field("unit", self.unit);
    field.unless("text", self.text, std::nullopt);
    field("limit", self.limit);
    field("verdict", self.verdict);
    field("detail", self.detail);
    field("check", self.check);
    field("rule", self.rule);
    field("kind", self.kind);
  }
};

using Figures = std::vector<Figure>;

/// The check cannot run here. This does not mean that the node is faulty.
class CannotCheck : public Error {
 public:
  using Error::Error;
};

inline double giga_per_second(double amount, Duration time) {
  return amount / 1e9 / seconds_of(std::max(time, Duration{1}));
}

/// A check's process prints its Figures as JSON, on one line that starts with this.
inline constexpr std::string_view kFiguresPrefix = "stressrig-figures ";

}  // namespace stressrig
