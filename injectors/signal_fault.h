#pragma once

#include "injectors/fault.h"

namespace stressrig {

/// Sends a signal to the target and reports the result. Undoing a SIGSTOP sends SIGCONT.
class SignalFault : public Fault {
 public:
  SignalFault(const Injection& injection, Signal signal);
  ~SignalFault() override;

  Effect poll() override;

 private:
  Target* target_;
  const Process* victim_;
  std::shared_ptr<std::map<pid_t, int>> stops_;
  Signal signal_;
  std::string sent_;
  bool handled_ = false;
  bool stopped_ = false;
};

inline const std::vector<Role>& every_role() {
  static const std::vector roles{Role::trainer, Role::loader_worker, Role::loader_manager,
                                 Role::launcher};
  return roles;
}

}  // namespace stressrig
