#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace stressrig {

/// The name of the operation in which a rank waits while a process group is created.
inline constexpr std::string_view kJoinOperation = "join";

/// A rank's process groups and its latest operations. It is sent when the rank stands still, and
/// when its trainer exits.
struct OperationHistory {
  static constexpr std::string_view kType = "operations";

  struct Group {
    /// The same on all members.
    std::string name;
    std::string description;
    /// Global ranks, as `parse_rank_runs` reads them.
    std::string members;
    /// The number of collectives that the rank has issued.
    int64_t issued = 0;
    /// The backend only enqueues operations, as NCCL does, so `pending` lists none of them.
    bool enqueues = false;

    static void fields(auto& self, auto& field) {
      field("name", self.name);
      field("description", self.description);
      field("members", self.members);
      field("issued", self.issued);
      field.unless("enqueues", self.enqueues, false);
    }
  };

  /// The sends and receives with one peer, in a group that enqueues.
  struct Link {
    /// An index into `groups`.
    int group = 0;
    int peer = 0;
    int64_t sent = 0;
    int64_t received = 0;

    static void fields(auto& self, auto& field) {
      field("group", self.group);
      field("peer", self.peer);
      field("sent", self.sent);
      field("received", self.received);
    }
  };

  /// What the operations that a job repeats in every step have in common.
  struct Form {
    int group = 0;
    std::string name;
    /// As in Operation.
    std::string size;
    /// A global rank. Empty for a collective, and for a receive from any rank.
    std::optional<int> peer;
    /// A thread other than those that train issued it.
    bool background = false;

    bool is_transfer() const { return name == "send" || name == "recv"; }
    friend bool operator==(const Form&, const Form&) = default;

    static void fields(auto& self, auto& field) {
      field("group", self.group);
      field("name", self.name);
      field.unless("size", self.size, "");
      field.unless("peer", self.peer, std::nullopt);
      field.unless("background", self.background, false);
    }
  };

  std::vector<Group> groups;
  std::vector<Link> links;
  std::vector<Form> forms;
  /// The operations, oldest first, as indexes into `forms`.
  std::vector<int> recent;
  /// The positions in `recent` of those that are unfinished or have failed.
  std::vector<int> pending;

  static void fields(auto& self, auto& field) {
    field("groups", self.groups);
    field("links", self.links);
    field("forms", self.forms);
    field("recent", self.recent);
    field("pending", self.pending);
  }
};

}  // namespace stressrig
