#include "harness/diagnose/waits/waits.h"

#include <algorithm>
#include <set>
#include <span>

namespace stressrig {
namespace {

/// Two ranks' numbers for their sends and receives are taken for the same count only within this.
constexpr int64_t kMaxSequenceLead = 100;

/// The oldest pending operation, with the rest of its batch.
std::span<const Operation> blocking_operations(const RankOperations& rank) {
  if (rank.pending.empty()) return {};
  const Operation& first = rank.pending.front();
  const auto in_batch = [&](const Operation& other) {
    return first.channel.peer && other.channel.peer && other.channel.group == first.channel.group &&
           other.sequence == first.sequence;
  };
  return {rank.pending.begin(),
          std::find_if_not(rank.pending.begin() + 1, rank.pending.end(), in_batch)};
}

bool is_blocked_in(const RankOperations& rank, const Operation& operation) {
  return std::ranges::any_of(blocking_operations(rank),
                             [&](const Operation& other) { return &other == &operation; });
}

const Operation* last_issued_in(const RankOperations& rank, const OperationChannel& channel) {
  const auto found = rank.last_issued.find(channel);
  return found != rank.last_issued.end() ? &found->second : nullptr;
}

const Operation* find_pending(const RankOperations& rank, const auto& is_wanted) {
  const auto found = std::ranges::find_if(rank.pending, is_wanted);
  return found != rank.pending.end() ? &*found : nullptr;
}

std::string form_of(const Operation& operation) {
  return operation.size.empty() ? operation.name : operation.name + " of " + operation.size;
}

Wait collective_wait(const JobOperations& job, const Operation& operation) {
  Wait wait{.operation = &operation};
  for (const int member : job.groups.at(operation.channel.group).members) {
    const auto found = job.ranks.find(member);
    if (found == job.ranks.end()) {
      wait.absent.push_back(member);
      continue;
    }
    const RankOperations& rank = found->second;
    const Operation* own = find_pending(rank, [&](const Operation& other) {
      return other.channel == operation.channel && other.sequence == operation.sequence;
    });
    const Operation* last = last_issued_in(rank, operation.channel);
    if (own != nullptr && is_blocked_in(rank, *own)) {
      wait.waiting.push_back(member);
      if (!own->started) wait.not_started.push_back(member);
    } else if (own == nullptr && last != nullptr && last->sequence >= operation.sequence) {
      wait.finished.push_back(member);
      if (last->sequence == operation.sequence) own = last;
    } else {
      wait.absent.push_back(member);
    }
    if (own != nullptr && !own->name.empty()) wait.forms[form_of(*own)].push_back(member);
  }
  if (wait.not_started.size() == wait.waiting.size()) wait.not_started.clear();
  return wait;
}

/// Whether the peer has issued the counterpart of `operation` and no longer has it pending.
bool peer_has_finished(const RankOperations& own, const Operation& operation,
                       const RankOperations& peer, const OperationChannel& back) {
  const Operation* last = last_issued_in(peer, back);
  if (last == nullptr || last_issued_in(own, operation.channel) == nullptr ||
      last->sequence < operation.sequence ||
      last->sequence - operation.sequence > kMaxSequenceLead) {
    return false;
  }
  return find_pending(peer, [&](const Operation& other) {
           return other.channel == back && other.sequence <= operation.sequence;
         }) == nullptr;
}

Wait transfer_wait(const JobOperations& job, int rank, const Operation& operation, int peer_rank) {
  Wait wait{.operation = &operation, .waiting = {rank}};
  const auto found = job.ranks.find(peer_rank);
  if (found == job.ranks.end()) {
    wait.absent = {peer_rank};
    return wait;
  }
  const RankOperations& peer = found->second;
  const OperationChannel back{operation.channel.group, rank};
  const Operation* counterpart = find_pending(peer, [&](const Operation& other) {
    return other.channel == back && other.name != operation.name;
  });
  if (peer_has_finished(job.ranks.at(rank), operation, peer, back)) {
    wait.finished = {peer_rank};
  } else if (counterpart == nullptr || !is_blocked_in(peer, *counterpart) ||
             peer_has_finished(peer, *counterpart, job.ranks.at(rank), operation.channel)) {
    wait.absent = {peer_rank};
  } else if (counterpart->size != operation.size) {
    wait.forms = {{form_of(operation), {rank}}, {form_of(*counterpart), {peer_rank}}};
  }
  return wait;
}

}  // namespace

std::vector<Wait> waits_in(const JobOperations& job) {
  std::vector<Wait> waits;
  std::set<std::pair<std::string_view, int64_t>> seen_collectives;
  for (const auto& [number, rank] : job.ranks) {
    for (const Operation& operation : blocking_operations(rank)) {
      if (const auto peer = operation.channel.peer) {
        waits.push_back(transfer_wait(job, number, operation, *peer));
      } else if (seen_collectives.emplace(operation.channel.group, operation.sequence).second) {
        waits.push_back(collective_wait(job, operation));
      }
    }
  }
  return waits;
}

}  // namespace stressrig
