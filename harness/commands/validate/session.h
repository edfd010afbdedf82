#pragma once

#include <map>

#include "harness/commands/validate/check_requests.h"

namespace stressrig {

/// The nodes under test, and what has been measured on them so far.
class ValidationSession {
 public:
  ValidationSession(const ValidationRequest& request, Fleet& fleet, SignalReader& signals,
                    Validation& measured);

  /// Asks each node about itself. One that does not answer has failed.
  void query_nodes();

  /// Runs it on the nodes named, or on all, and gives what it found on each.
  std::map<std::string, Figures> run(
      const Step& step, const std::optional<std::set<std::string>>& only = std::nullopt);

  void run(const CommandCheck& command);

  /// Runs it between each two.
  std::vector<CheckedLink> run(const Step& step,
                               const std::vector<std::pair<std::string, std::string>>& pairs);

  /// Those that are still there, and can take part in it.
  std::vector<std::string> able_to_pair(const Step& step);

  /// From now on, steps on GPUs take those that passed this inventory.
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
  /// By name. One that is lost is taken out.
  std::map<std::string, RespondingNode> candidates_;
};

}  // namespace stressrig
