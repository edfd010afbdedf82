#include "harness/commands/validate/merge.h"

#include <map>
#include <set>
#include <tuple>

#include "core/host/installation.h"
#include "harness/commands/validate/catalogue.h"
#include "harness/record/file_names.h"

namespace stressrig {
namespace {

constexpr Duration kDefaultMaxAge = std::chrono::days(7);
// Figures that a merge adds.
constexpr const char* kAge = "age";
constexpr const char* kNodeName = "node_name";
constexpr const char* kEarlierFailure = "earlier_failure";

/// A node's result, and the stored validation that contains it.
struct NodeEntry {
  const CheckedNode* node;
  const StoredValidation* source;
};

/// By node, latest first.
using NodeHistories = std::map<std::string, std::vector<NodeEntry>>;

NodeHistories histories_of(const std::vector<StoredValidation>& results) {
  NodeHistories histories;
  for (const StoredValidation& each : results) {
    for (const CheckedNode& node : each.validation.nodes) {
      histories[node.node].push_back({&node, &each});
    }
  }
  for (auto& [name, entries] : histories) {
    std::ranges::stable_sort(entries, std::greater(),
                             [](const NodeEntry& entry) { return entry.node->checked_at; });
  }
  return histories;
}

Duration checked_at(const StoredValidation& stored) {
  return std::ranges::max(stored.validation.nodes, {}, &CheckedNode::checked_at).checked_at;
}

/// A result dated far in the future is also stale, because it would outrank every real result.
bool is_stale(Duration time, const AgeLimit& limit) {
  return limit.max_age &&
         std::abs(seconds_of(limit.now) - seconds_of(time)) > seconds_of(*limit.max_age);
}

Figure stale_figure(const std::string& check, const NodeEntry& entry, const AgeLimit& limit) {
  const auto span_text = [](double seconds) {
    if (seconds < 7200) return fmt::format("{:.0f} s", seconds);
    return seconds < 172'800 ? fmt::format("{:.1f} hours", seconds / 3600)
                             : fmt::format("{:.1f} days", seconds / 86'400);
  };
  const double age = seconds_of(limit.now) - seconds_of(entry.node->checked_at);
  return {.name = kAge,
          .part = check,
          .verdict = Verdict::inconclusive,
          .detail = fmt::format("its latest result, {}, is {} {}, and the limit is {}; check the "
                                "node again, or raise --max-age",
                                entry.source->file.string(), span_text(std::abs(age)),
                                age < 0 ? "in the future" : "old",
                                span_text(seconds_of(limit.max_age.value_or(Duration{})))),
          .check = check};
}

/// Each check comes from the latest result that has it, so that a later run of other checks does
/// not erase a failure. From a stale result, only the failures are kept.
CheckedNode latest_checks(const std::vector<NodeEntry>& entries, const AgeLimit& limit) {
  const CheckedNode& latest = *entries.front().node;
  CheckedNode merged{latest.node, latest.checked_at};
  std::set<std::string> known;
  for (const NodeEntry& entry : entries) {
    const bool stale = is_stale(entry.node->checked_at, limit);
    for (const Figure& figure : entry.node->checks) {
      if (known.contains(figure.check)) continue;
      if (stale && figure.verdict != Verdict::fail) {
        merged.put(stale_figure(figure.check, entry, limit));
      } else {
        merged.checks.push_back(figure);
      }
    }
    // These figures describe one run and not the node, so only the latest result supplies them.
    known.insert({kReachable, "finished", "baseline"});
    for (const Figure& figure : entry.node->checks) known.insert(figure.check);
  }
  return merged;
}

/// A reboot clears the kernel's log and many counters, so a bad part can pass its next check. A
/// merge cannot know whether the part was serviced in between, so it asks to monitor the part.
void note_earlier_failures(CheckedNode& node, const std::vector<NodeEntry>& entries,
                           const AgeLimit& limit) {
  for (const NodeEntry& entry : entries) {
    if (is_stale(entry.node->checked_at, limit)) continue;
    for (const Figure& figure : entry.node->checks) {
      if (figure.verdict != Verdict::fail || figure.action != Remedy::replace) continue;
      const Figure* now = node.find(figure);
      const bool is_swapped = (figure.gpu_uuid && std::ranges::count(node.checks, figure.gpu_uuid,
                                                                     &Figure::gpu_uuid) == 0) ||
                              (now != nullptr && now->serial != figure.serial);
      const Figure note{
          .name = kEarlierFailure,
          .gpu_uuid = figure.gpu_uuid,
          .part = figure.name + (figure.part ? ", " + *figure.part : ""),
          .detail = fmt::format("it failed in {}, and a later run has not found that again: {}",
                                entry.source->file.string(), figure.detail),
          .check = figure.check,
          .action = Remedy::monitor,
          .serial = figure.serial};
      const bool still_fails = now != nullptr && now->verdict == Verdict::fail;
      if (!is_swapped && !still_fails && node.find(note) == nullptr) node.checks.push_back(note);
    }
  }
}

/// The `--out` folder that a result was written to, or else the folder that contains the file.
fs::path origin_of(const fs::path& file) {
  std::error_code ignored;
  fs::path folder = fs::canonical(file, ignored).parent_path();
  if (is_run_id(folder.filename())) folder = folder.parent_path();
  return folder.filename() == kValidateFolder ? folder.parent_path() : folder;
}

bool are_nested(const fs::path& one, const fs::path& other) {
  const auto [rest, other_rest] = std::ranges::mismatch(one, other);
  return rest == one.end() || other_rest == other.end();
}

/// Nodes that check themselves choose their own names, and containers often share one. Results
/// under one name in unrelated folders may be of two machines, so neither replaces the other.
void flag_shared_name(CheckedNode& node, const std::vector<NodeEntry>& entries) {
  std::map<fs::path, std::vector<NodeEntry>> by_origin;
  for (const NodeEntry& entry : entries) {
    if (entry.source->validation.nodes.size() > 1) continue;
    by_origin[origin_of(entry.source->file)].push_back(entry);
  }
  std::vector<std::string> folders;
  for (const auto& each : by_origin) {
    const auto is_related = [&](const auto& other) { return are_nested(each.first, other.first); };
    if (std::ranges::all_of(by_origin, is_related)) continue;
    folders.push_back(each.first);
    for (const Figure& figure : latest_checks(each.second, {}).checks) {
      if (figure.verdict == Verdict::fail) node.put(figure);
    }
  }
  if (folders.empty()) return;
  node.put({.name = kNodeName,
            .verdict = Verdict::inconclusive,
            .detail = fmt::format("{} folders have results under this name: {}; give each node its "
                                  "own --node-name, and keep one node's results in one folder",
                                  folders.size(), printable(join(folders, ", "), 1000)),
            .check = kNodeName});
}

struct LinkEntry {
  const CheckedLink* link;
  const StoredValidation* source;
  Duration time;

  Verdict verdict() const { return link->figure.verdict; }
};

/// The latest measurement of each link, in stored order. A later run that could not measure a link
/// does not replace the link's failure.
std::vector<LinkEntry> latest_measurements(const std::vector<StoredValidation>& results) {
  std::vector<LinkEntry> all;
  for (const StoredValidation& each : results) {
    const Duration time = checked_at(each);
    for (const CheckedLink& link : each.validation.links) all.push_back({&link, &each, time});
  }
  std::ranges::stable_sort(all, {}, &LinkEntry::time);
  const auto key = [](const LinkEntry& entry) {
    const auto [first, second] = std::minmax(entry.link->nodes[0], entry.link->nodes[1]);
    return std::tuple(entry.link->figure.name, first, second);
  };
  std::map<std::tuple<std::string, std::string, std::string>, LinkEntry> latest;
  for (const LinkEntry& entry : all) {
    LinkEntry& kept = latest.try_emplace(key(entry), entry).first->second;
    const bool measured = entry.verdict() == Verdict::pass || entry.verdict() == Verdict::fail;
    if (measured || kept.verdict() != Verdict::fail) kept = entry;
  }
  std::erase_if(all,
                [&](const LinkEntry& entry) { return latest.at(key(entry)).link != entry.link; });
  return all;
}

/// A failed link is kept until it is measured again. The other links of its two nodes are kept too,
/// because they show that neither node is at fault. Any other link is dropped when it is stale, or
/// when either node's links are checked again with any partners.
std::vector<LinkEntry> current_links(const std::vector<StoredValidation>& results,
                                     const NodeHistories& histories, const AgeLimit& limit) {
  std::vector<LinkEntry> links = latest_measurements(results);
  std::set<std::string> suspects;
  for (const LinkEntry& entry : links) {
    if (entry.verdict() == Verdict::fail) {
      suspects.insert(entry.link->nodes.begin(), entry.link->nodes.end());
    }
  }
  std::erase_if(links, [&](const LinkEntry& entry) {
    const auto is_suspect = [&](const std::string& node) { return suspects.contains(node); };
    const auto was_checked_since = [&](const std::string& node) {
      return histories.contains(node) &&
             std::ranges::any_of(histories.at(node), [&](const NodeEntry& later) {
               return later.node->checked_at > entry.time && !later.node->lacks(kLinks);
             });
    };
    return std::ranges::none_of(entry.link->nodes, is_suspect) &&
           (is_stale(entry.time, limit) ||
            std::ranges::any_of(entry.link->nodes, was_checked_since));
  });
  return links;
}

/// A part is known from the latest test of the fabric that had all of its nodes.
std::vector<CheckedPart> current_fabric(const std::vector<StoredValidation>& results,
                                        const AgeLimit& limit) {
  std::vector<CheckedPart> parts;
  for (const StoredValidation& each : results) {
    for (const CheckedPart& part : each.validation.fabric) {
      const auto replaces_it = [&](const StoredValidation& later) {
        const auto was_tested = [&](const std::string& name) {
          const auto node = std::ranges::find(later.validation.nodes, name, &CheckedNode::node);
          return node != later.validation.nodes.end() && !node->lacks(kFabric);
        };
        return checked_at(later) > checked_at(each) && std::ranges::all_of(part.nodes, was_tested);
      };
      const bool counts =
          part.figure.verdict == Verdict::fail || !is_stale(checked_at(each), limit);
      if (counts && std::ranges::none_of(results, replaces_it) &&
          std::ranges::count(parts, part) == 0) {
        parts.push_back(part);
      }
    }
  }
  return parts;
}

}  // namespace

AgeLimit default_age_limit(const StoredValidations& stored, Duration now) {
  Duration newest{};
  for (const StoredValidation& each : stored.results) newest = std::max(newest, checked_at(each));
  return {kDefaultMaxAge, std::min(newest, now)};
}

Validation merge_validations(const StoredValidations& stored,
                             const std::vector<std::string>& expected, const AgeLimit& limit) {
  const NodeHistories histories = histories_of(stored.results);
  Validation merged{.stressrig = std::string(version()), .unreadable = stored.unreadable};
  merged.fabric = current_fabric(stored.results, limit);
  std::set<const StoredValidation*> used;
  for (const auto& [name, entries] : histories) {
    flag_shared_name(merged.nodes.emplace_back(latest_checks(entries, limit)), entries);
    note_earlier_failures(merged.nodes.back(), entries, limit);
    used.insert(entries.front().source);
  }
  for (const LinkEntry& entry : current_links(stored.results, histories, limit)) {
    merged.links.push_back(*entry.link);
    used.insert(entry.source);
  }
  for (const StoredValidation& each : stored.results) {
    if (!used.contains(&each)) continue;
    std::ranges::copy(each.validation.planted, std::back_inserter(merged.planted));
    std::ranges::copy(each.validation.unreadable, std::back_inserter(merged.unreadable));
  }
  for (const std::string& node : expected) {
    if (histories.contains(node)) continue;
    merged.nodes.push_back({node, {}, {unreachable("no stored result was found for this node")}});
  }
  return merged;
}

void mark_missing_checks(Validation& merged, const Profile& profile) {
  std::set<std::string> due;
  for (const CommandCheck& command : profile.commands) {
    if (command.level == Level::quick) due.insert(command.name);
  }
  for (const CheckedNode& node : merged.nodes) {
    for (const Figure& figure : node.checks) {
      const CheckKind* kind = check_named(figure.check);
      if (kind != nullptr ? kind->on_cpu && !needs_second_node(kind->name) && kind->name != kBurnIn
                          : figure.part == "command") {
        due.insert(figure.check);
      }
    }
  }
  for (CheckedNode& node : merged.nodes) {
    for (const std::string& check : due) {
      if (node.lacks(check) && node.lacks(kReachable)) {
        node.put({.name = check,
                  .verdict = Verdict::inconclusive,
                  .detail = "this node has not run this check",
                  .check = check});
      }
    }
  }
}

}  // namespace stressrig
