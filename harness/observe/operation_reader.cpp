#include "harness/observe/operation_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/rank_list.h"
#include "core/text.h"
#include "harness/observe/probe_channel.h"

namespace stressrig {
namespace {

using Log = probe::OperationLog;

/// Indexed by probe::OperationKind.
constexpr auto kOperationNames = std::to_array<std::string_view>(
    {"broadcast", "all_reduce", "reduce", "all_gather", "gather", "scatter", "reduce_scatter",
     "all_to_all", "barrier", "send", "recv", kJoinOperation});

/// Indexed by c10::ScalarType.
constexpr auto kTypeNames = std::to_array<std::string_view>(
    {"Byte", "Char", "Short", "Int", "Long", "Half", "Float", "Double", "ComplexHalf",
     "ComplexFloat", "ComplexDouble", "Bool", "QInt8", "QUInt8", "QInt32", "BFloat16"});

std::string size_of(const Log::Entry& entry) {
  if (entry.elements < 0) return "";
  return entry.type < kTypeNames.size()
             ? fmt::format("{} {}", entry.elements, kTypeNames.at(entry.type))
             : fmt::format("{} of type {}", entry.elements, entry.type);
}

class HistoryBuilder {
 public:
  void add(const Log::Group& group) {
    const std::string name = printable(text_of(group.name));
    if (group.id == 0 || name.empty()) return;
    indexes_[group.id] = static_cast<int>(history_.groups.size());
    history_.groups.push_back({name, printable(text_of(group.description)),
                               printable(text_of(group.members)), count_from_page(group.issued),
                               is_set(group.enqueues)});
  }

  void add(const Log::Link& link) {
    const auto group = indexes_.find(static_cast<uint32_t>(link.key >> 32));
    if (group == indexes_.end()) return;
    if (const auto peer = global_rank(group->second, static_cast<int32_t>(link.key))) {
      history_.links.push_back(
          {group->second, *peer, count_from_page(link.sent), count_from_page(link.received)});
    }
  }

  void add(const Log::Entry& entry) {
    const auto group = indexes_.find(entry.group);
    const auto kind = static_cast<size_t>(entry.kind);
    if (group == indexes_.end() || kind >= kOperationNames.size()) return;
    const OperationHistory::Form form{group->second, std::string(kOperationNames.at(kind)),
                                      size_of(entry), global_rank(group->second, entry.peer),
                                      is_set(entry.background)};
    auto& forms = history_.forms;
    const auto index = std::ranges::find(forms, form) - forms.begin();
    if (index == std::ssize(forms)) forms.push_back(form);
    if (is_set(entry.pending)) history_.pending.push_back(static_cast<int>(history_.recent.size()));
    history_.recent.push_back(static_cast<int>(index));
  }

  OperationHistory finish() { return std::move(history_); }

 private:
  std::optional<int> global_rank(int group, int32_t peer) {
    if (peer < 0) return std::nullopt;
    const auto [members, is_new] = members_.try_emplace(group);
    if (is_new) {
      members->second = parse_rank_runs(history_.groups.at(static_cast<size_t>(group)).members);
    }
    if (peer >= std::ssize(members->second)) return std::nullopt;
    return members->second[static_cast<size_t>(peer)];
  }

  OperationHistory history_;
  /// By the probe's id of the group.
  std::map<uint32_t, int> indexes_;
  std::map<int, std::vector<int>> members_;
};

}  // namespace

std::optional<OperationHistory> OperationReader::take(const Log& log) {
  const uint64_t version = log.version;
  if (version == version_) return std::nullopt;
  HistoryBuilder builder;
  for (const Log::Group& group : log.groups) builder.add(group);
  for (const Log::Link& link : log.links) builder.add(link);
  const uint64_t written = log.written;
  for (uint64_t age = std::min<uint64_t>(written, Log::kEntries); age > 0; --age) {
    builder.add(log.entries.at((written - age) % Log::kEntries));
  }
  if (log.version != version || log.written != written) return std::nullopt;
  version_ = version;
  return builder.finish();
}

}  // namespace stressrig
