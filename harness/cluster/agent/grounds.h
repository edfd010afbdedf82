#pragma once

#include <optional>

#include "core/host/owned_folder.h"
#include "harness/cluster/agent/station.h"
#include "harness/cluster/protocol/link.h"

namespace stressrig {

/// A job's work folder, its master's port, and what it leaves for a twin. They last until the
/// controller hangs up, when the job has ended on all nodes.
class Grounds {
 public:
  explicit Grounds(const Station& station) : station_(&station) {}
  Grounds(const Grounds&) = delete;
  Grounds& operator=(const Grounds&) = delete;
  ~Grounds();

  /// On the first node. `addresses` are its own, if there are other nodes.
  Meeting set_aside(const std::vector<std::string>& addresses);
  /// On every node.
  void settle(const Launch& plan);

  const fs::path& work() const { return work_; }
  /// Where trainers leave their final weights, if they are to.
  const std::optional<fs::path>& weights() const { return weights_; }
  /// Answers Collect.
  void hand_over(Link& link) const;

 private:
  const Station* station_;
  Fd port_;
  fs::path work_;
  /// Nothing where the work folder is the first node's.
  std::optional<OwnedFolder> own_work_;
  std::optional<fs::path> weights_;
  std::optional<OwnedFolder> own_weights_;
  std::optional<fs::path> keep_in_;
};

}  // namespace stressrig
