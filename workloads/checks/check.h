// What `validate` and the processes that make its checks say to each other.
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

/// A defect that is brought about on purpose, to show that a check catches it.
STRESSRIG_NAMED_ENUM(Plant, flipped_bit, wrong_product, slow_device, slow_link, read_error)

/// What one process is to check.
struct CheckRequest {
  std::string check;
  /// Its CUDA_VISIBLE_DEVICES. None for the host.
  std::vector<std::string> gpus;
  /// Of the timed part.
  Duration duration{};
  /// Of its buffer, file or largest matrix.
  Bytes size;
  std::string scratch;
  /// Only the code that plants it may look.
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

/// How a figure is held against its likes, on other nodes or devices and in a baseline.
///  - `gpu`, `cpu`, `storage`, `network`: a rate, which may fall short by that kind's tolerance;
///  - `amount`: a count or a size, which may not;
///  - `usual`: a text, which must be that of the majority if there is one;
///  - `agreed`: a text that all must have.
STRESSRIG_NAMED_ENUM(Rule, none, gpu, cpu, storage, network, amount, usual, agreed)

/// One result of a check. Its verdict is at first the check's own, and comparing can only worsen
/// it.
struct Figure {
  std::string name;
  std::optional<std::string> gpu_uuid;
  /// Where a node has several, as a port.
  std::optional<std::string> part;
  std::optional<double> value;
  std::string unit;
  std::optional<std::string> text;
  /// The least that passes; of an error count, the most.
  std::optional<double> limit;
  Verdict verdict = Verdict::pass;
  std::string detail;
  Rule rule = Rule::none;
  /// Figures are alike if their names and this are.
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

/// The check cannot be made here, which is no fault of the node's.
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
