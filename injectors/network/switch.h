#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/fd.h"
#include "injectors/link_rules.h"

namespace stressrig {

/// Carries IP packets between simulated nodes, and drops or holds back those that a rule names.
///
/// It works in user space, on the far ends of the nodes' TUN devices. netem, nftables and NFQUEUE
/// would each need a program and a kernel module that many hosts lack, and could not follow a seed.
class Switch {
 public:
  Switch();
  Switch(const Switch&) = delete;
  Switch& operator=(const Switch&) = delete;
  ~Switch();

  /// Processes that are forked from this one share them.
  LinkRules& rules() const { return *rules_; }
  /// In the order of the nodes.
  void plug(Fd port) { ports_.push_back(std::move(port)); }

  /// Returns when `other` is readable.
  void forward_until(int other);

 private:
  struct Held {
    size_t to;
    std::string packet;
  };

  void take_from(size_t from);
  /// When the packet is due. Nothing if it is dropped.
  std::optional<Duration> treat(int from, int to, size_t size, Duration now);
  void deliver(size_t to, std::string_view packet) const;

  LinkRules* rules_;
  std::vector<Fd> ports_;
  std::multimap<Duration, Held> held_;
  size_t held_bytes_ = 0;
  /// By rule, and whether it is outwards: when a limited link has sent all that it has taken.
  std::map<std::pair<const LinkRule*, bool>, Duration> busy_until_;
};

}  // namespace stressrig
