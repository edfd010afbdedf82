#include "harness/commands/validate/dispatcher.h"

#include <map>
#include <set>

namespace stressrig {
namespace {

class Dispatch {
 public:
  Dispatch(Fleet& fleet, const std::vector<CommandGroup>& teams)
      : fleet_(&fleet), teams_(&teams), outcomes_(teams.size()) {}

  std::vector<std::vector<RemoteCommandDone>> run(SignalReader& signals, size_t at_once) {
    while (next_team_ < teams_->size() || !out_.empty()) {
      while (next_team_ < teams_->size() && busy_.size() < at_once) start(next_team_++);
      for (const ReceivedMessage& received : fleet_->receive(kHeartbeatEvery, signals.fd())) {
        if (const auto* done = std::get_if<RemoteCommandDone>(&received.message)) take(*done);
      }
      if (const int signal = signals.take(); signal != 0) throw Interrupted(signal);
      for (const auto& [id, place] : std::map(out_)) {
        if (fleet_->gone(place.node)) take({id, "was lost: " + fleet_->loss_reason(place.node)});
      }
    }
    return std::move(outcomes_);
  }

 private:
  struct Place {
    size_t team;
    size_t member;
    int node;
  };

  void start(size_t team) {
    // Ids are unique across dispatches, so that a late reply is not matched to a later command.
    static int last_id = 0;
    for (RemoteCommand remote : (*teams_)[team]) {
      remote.id = ++last_id;
      out_[remote.id] = {team, outcomes_[team].size(), remote.node};
      outcomes_[team].emplace_back();
      busy_[team].insert(remote.id);
      fleet_->send_to(remote.node, remote);
    }
  }

  void take(const RemoteCommandDone& done) {
    const auto entry = out_.extract(done.id);
    if (!entry) return;
    const Place& place = entry.mapped();
    outcomes_[place.team][place.member] = done;
    std::set<int>& others = busy_[place.team];
    others.erase(done.id);
    if (done.failure && !done.cancelled) {
      for (const int id : others) fleet_->send_to(out_.at(id).node, CancelRemoteCommand{id});
    }
    if (others.empty()) busy_.erase(place.team);
  }

  Fleet* fleet_;
  const std::vector<CommandGroup>* teams_;
  std::vector<std::vector<RemoteCommandDone>> outcomes_;
  std::map<int, Place> out_;
  /// The ids of each group's unfinished commands.
  std::map<size_t, std::set<int>> busy_;
  size_t next_team_ = 0;
};

}  // namespace

std::vector<std::vector<RemoteCommandDone>> dispatch(Fleet& fleet, SignalReader& signals,
                                                     const std::vector<CommandGroup>& teams,
                                                     size_t at_once) {
  return Dispatch(fleet, teams).run(signals, at_once);
}

}  // namespace stressrig
