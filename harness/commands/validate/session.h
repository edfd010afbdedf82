#pragma once

#include <map>

#include "harness/commands/validate/check_requests.h"

namespace stressrig {

/// The nodes under test, and what has been measured on them so far.
class ValidationSession {
 public:
  ValidationSession(const ValidationRequest& request, Fleet& fleet, SignalReader& signals,
                    Validation& measured);

  /// Queries each node's host information. A node that does not answer fails.
  void query_nodes();

  /// Runs `step` on the nodes in `only`, or on all nodes, and returns the figures by node.
  std::map<std::string, Figures> run(
      const Step& step, const std::optional<std::set<std::string>>& only = std::nullopt);

  void run(const CommandCheck& command);

  /// Runs `step` between the two nodes of each pair.
  std::vector<CheckedLink> run(const Step& step,
                               const std::vector<std::pair<std::string, std::string>>& pairs);

  /// The nodes that are still reachable and can take part in the link step.
  std::vector<std::string> able_to_pair(const Step& step);

  /// Later GPU steps on `node` use the GPUs that passed this inventory.
  void adopt_gpus(const std::string& node, const Figures& inventory);
  bool any_gpus() const;

  CheckedNode& result_of(const std::string& node);

 private:
  std::vector<std::vector<RemoteCommandDone>> send(const std::vector<CommandGroup>& teams,
                                                   bool is_timed);

  void report_to_owner(const Figure& figure, const std::vector<std::string>& nodes);

  const ValidationRequest* request_;
  Fleet* fleet_;
  SignalReader* signals_;
  Validation* measured_;
  /// Keyed by name. Lost nodes are removed.
  std::map<std::string, RespondingNode> candidates_;
};

}  // namespace stressrig
