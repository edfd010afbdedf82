#include "harness/diagnose/dumps/dump_merger.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "core/error.h"
#include "harness/diagnose/waits/pattern.h"

namespace stressrig {
namespace {

/// Two counters that are further apart than this are taken to count different things.
constexpr int64_t kMaxCounterGap = 100;
constexpr int kMaxGuessedMembers = 16;
constexpr const char* kDefaultGroup = "default_pg";

std::vector<int> parse_members(std::string_view text) {
  static const RE2 kNumber(R"((\d+))");
  std::vector<int> members;
  re2::StringPiece rest(text);
  for (int rank = 0; RE2::FindAndConsume(&rest, kNumber, &rank);) {
    if (rank >= kMaxDumpRanks || members.size() >= size_t{kMaxDumpRanks}) {
      throw InputError("it has a group with an impossible rank");
    }
    members.push_back(rank);
  }
  return members;
}

}  // namespace

void DumpMerger::add_groups(const Dump& dump) {
  for (const auto& [name, listed] : dump.groups) {
    GroupInfo& group = job_.groups[name];
    if (group.members.empty()) group = {listed.description, parse_members(listed.members)};
  }
  for (const DumpEntry& entry : dump.entries) {
    std::string& description = job_.groups[entry.group].description;
    if (description.empty()) description = entry.group_description;
    // PyTorch's word for a group that the job did not describe.
    if (description == "undefined") description.clear();
  }
}

/// Nullopt for a send or a receive whose peer is unknown.
std::optional<Operation> DumpMerger::operation_of(const DumpEntry& entry, int rank) const {
  Operation operation{{entry.group}, entry.sequence, entry.name, entry.size, entry.started};
  if (!entry.peer_in_group) return operation;
  const GroupInfo& group = job_.groups.at(entry.group);
  const int peer = *entry.peer_in_group;
  if (peer >= 0 && peer < std::ssize(group.members)) {
    operation.channel.peer = group.members[static_cast<size_t>(peer)];
  } else if (peer >= 0 && group.description == kDefaultGroup) {
    operation.channel.peer = peer;
  }
  return operation.channel.peer.value_or(rank) != rank ? std::optional(operation) : std::nullopt;
}

void DumpMerger::add(int rank, const Dump& dump) {
  add_groups(dump);
  last_rank_ = std::max(last_rank_, rank);
  RankOperations& operations = job_.ranks[rank];
  RankDetails& details = details_[rank];
  const auto oldest = std::ranges::find(dump.entries, false, &DumpEntry::finished);
  operations.breaks_own_pattern = breaks_pattern(
      dump.entries, static_cast<size_t>(oldest - dump.entries.begin()), [](const DumpEntry& each) {
        return std::tie(each.group, each.name, each.peer_in_group, each.size);
      });
  details.last_finished = dump.last_finished;
  std::map<std::string, std::set<int>> peers;
  for (const DumpEntry& entry : dump.entries) {
    details.group_ids[entry.group] = entry.group_id;
    const auto operation = operation_of(entry, rank);
    if (!operation) continue;
    if (const auto peer = operation->channel.peer) peers[entry.group].insert(*peer);
    if (!entry.finished) operations.pending.push_back(*operation);
    // The members of a batch of collectives share a number. The first stands for them.
    const auto [last, is_new] = operations.last_issued.try_emplace(operation->channel, *operation);
    if (!is_new && last->second.sequence != entry.sequence) last->second = *operation;
    details.maybe_timed_out = entry.finish_is_reliable ? std::nullopt : operation;
  }
  // A rank numbers its sends and receives with all peers of a group together.
  std::erase_if(operations.last_issued, [&](const auto& last) {
    return last.first.peer && peers[last.first.group].size() > 1;
  });
}

/// Gloo lists no members in torch 2.10. Every rank that has used a group is one, and a rank
/// without a dump may be.
void DumpMerger::infer_members() {
  std::map<std::string, std::vector<int>> users;
  for (const auto& [rank, details] : details_) {
    for (const auto& [group, id] : details.group_ids) users[group].push_back(rank);
  }
  for (const auto& [name, group] : job_.groups) {
    for (const int member : group.members) last_rank_ = std::max(last_rank_, member);
  }
  for (const auto& [name, ranks] : users) {
    GroupInfo& group = job_.groups.at(name);
    const bool is_world = group.description == kDefaultGroup;
    // Many missing ranks in each of many groups would take memory and tell nothing.
    const bool lacks_few = last_rank_ - std::ssize(details_) < kMaxGuessedMembers;
    const int last = group.members.empty() && (is_world || lacks_few) ? last_rank_ : -1;
    for (int rank = 0; rank <= last; ++rank) {
      if (is_world || !details_.contains(rank)) group.members.push_back(rank);
    }
    std::set<int> members(group.members.begin(), group.members.end());
    members.insert(ranks.begin(), ranks.end());
    group.members.assign(members.begin(), members.end());
  }
}

/// A collective cannot have finished if a member of its group has never issued it.
void DumpMerger::restore_timed_out_operations() {
  std::map<OperationChannel, int64_t> issued_by_all;
  for (auto& [rank, details] : details_) {
    std::vector<Operation>& pending = job_.ranks.at(rank).pending;
    const auto& last = details.maybe_timed_out;
    if (!last || last->channel.peer || !pending.empty()) continue;
    const auto [lowest, is_new] = issued_by_all.try_emplace(last->channel, INT64_MAX);
    for (const int member :
         is_new ? job_.groups.at(last->channel.group).members : std::vector<int>()) {
      const auto found = job_.ranks.find(member);
      if (found == job_.ranks.end() || !found->second.last_issued.contains(last->channel)) continue;
      lowest->second =
          std::min(lowest->second, found->second.last_issued.at(last->channel).sequence);
    }
    if (last->sequence > lowest->second) pending.push_back(*last);
  }
}

/// A member with no entry in the group has only counters, under its own number for the group. That
/// number is usually the waiting rank's, and is accepted if the counter is close to `awaited`.
void DumpMerger::infer_finished(int member, const OperationChannel& channel,
                                const Operation& awaited, int64_t group_id) {
  const auto found = details_.find(member);
  if (found == details_.end()) return;
  const RankDetails& details = found->second;
  const auto counter = details.last_finished.find(group_id);
  const auto is_taken = [&](const auto& known) {
    return known.first == channel.group || known.second == group_id;
  };
  if (counter == details.last_finished.end() || std::ranges::any_of(details.group_ids, is_taken) ||
      std::abs(counter->second - awaited.sequence) > kMaxCounterGap) {
    return;
  }
  job_.ranks.at(member).last_issued.try_emplace(channel, Operation{channel, counter->second});
}

void DumpMerger::infer_finished_operations() {
  std::set<std::string> seen_groups;
  for (const auto& [rank, operations] : job_.ranks) {
    if (operations.pending.empty()) continue;
    const Operation& oldest = operations.pending.front();
    const std::string& group = oldest.channel.group;
    const int64_t group_id = details_.at(rank).group_ids.at(group);
    if (const auto peer = oldest.channel.peer) {
      // In a larger group, the peer's counter includes its transfers with other ranks.
      if (job_.groups.at(group).members.size() == 2) {
        infer_finished(*peer, {group, rank}, oldest, group_id);
      }
    } else if (seen_groups.insert(group).second) {
      for (const int member : job_.groups.at(group).members) {
        infer_finished(member, oldest.channel, oldest, group_id);
      }
    }
  }
}

JobOperations DumpMerger::finish() {
  infer_members();
  restore_timed_out_operations();
  infer_finished_operations();
  return std::move(job_);
}

}  // namespace stressrig
