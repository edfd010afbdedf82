#pragma once

// Flight-recorder dumps as NCCL's backend writes them, for jobs that tests describe.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace stressrig::test {

class DumpWriter {
 public:
  struct Group {
    std::string description;
    std::vector<int> members;
  };

  /// A group's name is its index.
  DumpWriter(const std::vector<Group>& groups, int rank) : groups_(&groups), rank_(rank) {}

  /// From now on operations are in this state.
  DumpWriter& state(const std::string& state) {
    state_ = state;
    return *this;
  }
  DumpWriter& stuck() { return state("scheduled"); }

  DumpWriter& collective(size_t group, const std::string& name = "all_reduce", int elements = 16) {
    ++counts_[group].collectives;
    return add(group, name, elements, false, state_);
  }
  DumpWriter& send(size_t group, int peer, int elements = 16) {
    ++counts_[group].transfers;
    return add(group, transfer_name(group, "send", peer), elements, true, state_);
  }
  DumpWriter& recv(size_t group, int peer, int elements = 16) {
    ++counts_[group].transfers;
    return add(group, transfer_name(group, "recv", peer), elements, true, state_);
  }
  /// batch_isend_irecv. The state of its members is never updated.
  DumpWriter& exchange(size_t group, int to, int from) {
    ++counts_[group].transfers;
    add(group, transfer_name(group, "send", to), 16, true, "scheduled");
    add(group, transfer_name(group, "recv", from), 16, true, "scheduled");
    return add(group, "coalesced", 0, true, state_);
  }

  std::string json(bool only_active = false) const {
    nlohmann::json dump{{"version", "2.10"}, {"entries", nlohmann::json::array()}};
    for (const nlohmann::json& entry : entries_) {
      if (!only_active || entry["state"] != "completed") dump["entries"].push_back(entry);
    }
    for (const auto& [group, counts] : counts_) {
      const std::string name = std::to_string(group);
      dump["pg_config"][name] = {
          {"name", name},
          {"desc", groups_->at(group).description},
          {"ranks", fmt::format("[{}]", fmt::join(groups_->at(group).members, ", "))}};
      dump["pg_status"][name] = {{"last_enqueued_collective", std::to_string(counts.enqueued)},
                                 {"last_completed_collective", std::to_string(counts.completed)}};
    }
    return dump.dump();
  }

 private:
  struct Counts {
    int collectives = 0;
    int transfers = 0;
    int enqueued = -1;
    int completed = -1;
  };

  std::string transfer_name(size_t group, const std::string& name, int peer) const {
    const std::vector<int>& members = groups_->at(group).members;
    const auto index_of = [&](int rank) {
      return std::ranges::find(members, rank) - members.begin();
    };
    return fmt::format("{} {}{}{}", name, index_of(rank_), name == "send" ? "->" : "<-",
                       index_of(peer));
  }

  DumpWriter& add(size_t group, const std::string& name, int elements, bool is_transfer,
                  const std::string& state) {
    Counts& counts = counts_[group];
    counts.enqueued = is_transfer ? counts.transfers : counts.collectives;
    if (state == "completed") counts.completed = counts.enqueued;
    entries_.push_back({{"pg_id", group},
                        {"process_group", nlohmann::json::array({std::to_string(group),
                                                                 groups_->at(group).description})},
                        {"collective_seq_id", counts.collectives},
                        {"p2p_seq_id", counts.transfers},
                        {"profiling_name", "nccl:" + name},
                        {"input_sizes", std::vector<std::vector<int>>{{elements}}},
                        {"input_dtypes", std::vector<std::string>{"Float"}},
                        {"state", state},
                        {"retired", state == "completed"},
                        {"is_p2p", is_transfer}});
    return *this;
  }

  const std::vector<Group>* groups_;
  int rank_;
  std::string state_ = "completed";
  std::map<size_t, Counts> counts_;
  std::vector<nlohmann::json> entries_;
};

}  // namespace stressrig::test
