#include "harness/diagnose/waits/histories.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "core/rank_list.h"
#include "core/secrets/secrets.h"
#include "harness/diagnose/waits/pattern.h"

namespace stressrig {
namespace {

using Form = OperationHistory::Form;

/// What all members of a group have in common.
struct GroupState {
  /// The last collective that all members that report have issued alike.
  int64_t agreed = INT64_MAX;
  /// The first form seen for each sequence number.
  std::map<int64_t, const Form*> forms;
  /// The sequence numbers whose forms differ, and those that some rank reports as pending.
  std::set<int64_t> differing;
  std::set<int64_t> pending;
  int reporting = 0;
};

/// An entry of OperationHistory::recent.
struct Issued {
  const Form* form;
  const OperationHistory::Group* group;
  GroupState* state;
  int64_t sequence;
  bool pending;
};

template <class T>
const T* element_at(const std::vector<T>& list, int index) {
  return index >= 0 && index < std::ssize(list) ? &list[static_cast<size_t>(index)] : nullptr;
}

Operation operation_of(const Issued& issued) {
  const Form& form = *issued.form;
  return {{issued.group->name, form.peer}, issued.sequence, form.name, form.size};
}

class HistoryMerger {
 public:
  explicit HistoryMerger(const std::map<int, const OperationHistory*>& histories)
      : histories_(&histories) {}

  JobOperations merge() {
    for (const auto& [rank, history] : *histories_) {
      job_.ranks[rank];
      if (history != nullptr) add_groups(rank, *history);
    }
    for (auto& [name, state] : states_) {
      // A member that reports without this group has issued nothing in it.
      const auto reports = [&](int member) { return histories_->contains(member); };
      if (std::ranges::count_if(job_.groups.at(name).members, reports) > state.reporting) {
        state.agreed = 0;
      }
    }
    for (const auto& [rank, history] : *histories_) {
      if (history != nullptr) issued_[rank] = number_operations(*history);
    }
    for (const auto& [rank, operations] : issued_) compare_forms(operations);
    bool any_pending = false;
    for (auto& [rank, operations] : issued_) {
      for (Issued& each : operations) {
        each.pending = each.group->enqueues ? cannot_have_finished(rank, each)
                                            : each.pending || is_mismatched(each);
        any_pending = any_pending || each.pending;
      }
    }
    if (!any_pending) find_crossed_collectives();
    for (const auto& [rank, operations] : issued_) add_operations(job_.ranks.at(rank), operations);
    return std::move(job_);
  }

 private:
  void add_groups(int rank, const OperationHistory& history) {
    for (const OperationHistory::Group& group : history.groups) {
      const auto [info, is_new] = job_.groups.try_emplace(group.name);
      if (is_new) {
        std::vector<int> members = parse_rank_runs(group.members);
        std::ranges::sort(members);
        std::string description = hidden(group.description);
        if (group.name.starts_with(kJoinOperation)) {
          description = "a new group of " + list_ranks(members);
        } else if (description.empty()) {
          description = "group " + group.name + " of " + list_ranks(members);
        }
        info->second = {std::move(description), std::move(members)};
      }
      GroupState& state = states_[group.name];
      state.agreed = std::min(state.agreed, group.issued);
      ++state.reporting;
      const OperationChannel channel{group.name};
      job_.ranks.at(rank).last_issued[channel] = {channel, group.issued};
    }
  }

  /// Counts backwards from the totals.
  std::vector<Issued> number_operations(const OperationHistory& history) {
    std::vector<GroupState*> states;
    std::vector<int64_t> collectives;
    for (const OperationHistory::Group& group : history.groups) {
      states.push_back(&states_.at(group.name));
      collectives.push_back(group.issued);
    }
    std::map<std::pair<int, int>, OperationHistory::Link> links;
    for (const OperationHistory::Link& link : history.links) links[{link.group, link.peer}] = link;
    const std::set<int> pending(history.pending.begin(), history.pending.end());
    std::vector<Issued> operations;
    operations.reserve(history.recent.size());
    for (auto position = static_cast<int>(history.recent.size()) - 1; position >= 0; --position) {
      const Form* form = element_at(history.forms, history.recent[static_cast<size_t>(position)]);
      const auto* group = form != nullptr ? element_at(history.groups, form->group) : nullptr;
      if (group == nullptr || (form->is_transfer() && !form->peer)) continue;
      const auto index = static_cast<size_t>(form->group);
      int64_t* count = &collectives[index];
      if (form->peer) {
        OperationHistory::Link& link = links[{form->group, *form->peer}];
        count = form->name == "send" ? &link.sent : &link.received;
      }
      const int64_t sequence = *count > 0 ? (*count)-- : 0;
      operations.push_back({form, group, states[index], sequence, pending.contains(position)});
    }
    std::ranges::reverse(operations);
    return operations;
  }

  static void compare_forms(const std::vector<Issued>& operations) {
    for (const Issued& each : operations) {
      if (each.form->peer) continue;
      if (each.pending) each.state->pending.insert(each.sequence);
      const Form* first = each.state->forms.try_emplace(each.sequence, each.form).first->second;
      if (first->name != each.form->name || first->size != each.form->size) {
        each.state->agreed = std::min(each.state->agreed, each.sequence - 1);
        each.state->differing.insert(each.sequence);
      }
    }
  }

  /// One side of a mismatch may finish, as the root of a broadcast does.
  static bool is_mismatched(const Issued& issued) {
    return !issued.form->peer && issued.state->differing.contains(issued.sequence) &&
           issued.state->pending.contains(issued.sequence);
  }

  bool cannot_have_finished(int rank, const Issued& issued) const {
    const std::optional<int> peer = issued.form->peer;
    if (!peer) return issued.sequence > issued.state->agreed;
    const auto found = histories_->find(*peer);
    if (found == histories_->end()) return false;
    if (found->second == nullptr) return issued.sequence > 0;
    for (const OperationHistory::Link& link : found->second->links) {
      const auto* group = element_at(found->second->groups, link.group);
      if (link.peer == rank && group != nullptr && group->name == issued.group->name) {
        return issued.sequence > (issued.form->name == "send" ? link.received : link.sent);
      }
    }
    return issued.sequence > 0;
  }

  /// All ranks may have enqueued the same collectives, but in different orders. This runs each
  /// rank's queue as far as the others let it. Groups with streams of their own may be ordered
  /// differently in every step, so the result counts only if a rank has changed its order.
  void find_crossed_collectives() {
    // Some ranks' histories reach further back than others'.
    std::map<std::pair<GroupState*, int64_t>, int> issuers;
    const auto key_of = [](const Issued& each) { return std::pair(each.state, each.sequence); };
    const auto is_queued = [](const Issued& each) {
      return each.group->enqueues && !each.form->peer && !each.form->background;
    };
    std::map<int, size_t> heads;
    std::vector<int> runnable;
    for (const auto& [rank, operations] : issued_) {
      for (const Issued& each : operations | std::views::filter(is_queued)) ++issuers[key_of(each)];
      runnable.push_back(rank);
    }
    std::map<std::pair<GroupState*, int64_t>, std::vector<int>> arrived;
    while (!runnable.empty()) {
      const int rank = runnable.back();
      runnable.pop_back();
      const std::vector<Issued>& operations = issued_.at(rank);
      size_t& head = heads[rank];
      while (head < operations.size() && !is_queued(operations[head])) ++head;
      if (head == operations.size()) continue;
      const auto key = key_of(operations[head]);
      std::vector<int>& present = arrived[key];
      present.push_back(rank);
      if (std::ssize(present) < issuers.at(key)) continue;
      for (const int member : present) ++heads[member];
      runnable.insert(runnable.end(), present.begin(), present.end());
      arrived.erase(key);
    }
    const auto has_changed = [&](const auto& head) {
      return breaks_pattern(issued_.at(head.first), head.second, &Issued::form);
    };
    if (std::ranges::none_of(heads, has_changed)) return;
    for (auto& [rank, operations] : issued_) {
      for (size_t i = heads.at(rank); i < operations.size(); ++i) {
        operations[i].pending = is_queued(operations[i]);
      }
    }
  }

  static void add_operations(RankOperations& rank, std::vector<Issued> operations) {
    for (const Issued& each : operations) {
      if (each.form->peer || each.sequence != each.group->issued) continue;
      rank.last_issued[{each.group->name}] = operation_of(each);
    }
    std::erase_if(operations, [](const Issued& each) { return each.form->background; });
    const auto oldest = std::ranges::find_if(operations, &Issued::pending) - operations.begin();
    rank.breaks_own_pattern =
        breaks_pattern(operations, static_cast<size_t>(oldest), &Issued::form);
    for (const Issued& each : operations) {
      if (each.pending) rank.pending.push_back(operation_of(each));
    }
  }

  const std::map<int, const OperationHistory*>* histories_;
  JobOperations job_;
  std::map<std::string, GroupState> states_;
  std::map<int, std::vector<Issued>> issued_;
};

}  // namespace

JobOperations merge_histories(const std::map<int, const OperationHistory*>& histories) {
  return HistoryMerger(histories).merge();
}

}  // namespace stressrig
