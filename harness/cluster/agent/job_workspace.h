#pragma once

#include <optional>

#include "core/host/owned_folder.h"
#include "harness/cluster/agent/agent_config.h"
#include "harness/cluster/protocol/link.h"

namespace stressrig {

/// A job's work folder, its master's port, and what it leaves for a twin. They last until the
/// controller hangs up, when the job has ended on all nodes.
class JobWorkspace {
 public:
  explicit JobWorkspace(const AgentConfig& config) : config_(&config) {}
  JobWorkspace(const JobWorkspace&) = delete;
  JobWorkspace& operator=(const JobWorkspace&) = delete;
  ~JobWorkspace();

  /// On the first node. `addresses` are its own, if there are other nodes.
  Rendezvous reserve(const std::vector<std::string>& addresses);
  /// On every node.
  void prepare(const Launch& plan);

  const fs::path& work() const { return work_; }
  /// Where trainers leave their final weights, if they are to.
  const std::optional<fs::path>& weights() const { return weights_; }
  /// Answers Collect.
  void send_outputs(Link& link) const;

 private:
  const AgentConfig* config_;
  Fd port_;
  fs::path work_;
  /// Nothing where the work folder is the first node's.
  std::optional<OwnedFolder> own_work_;
  std::optional<fs::path> weights_;
  std::optional<OwnedFolder> own_weights_;
  std::optional<fs::path> keep_in_;
};

}  // namespace stressrig
