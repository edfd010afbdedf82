#pragma once

#include "injectors/fault.h"

namespace stressrig {

using InProcessFault = probe::InProcessRule::InProcessFault;

/// Completes the FaultKind of a fault that the trainer carries out on itself.
FaultKind in_process_kind(FaultKind own);

/// Arms an in-process fault in the probe, and reports when the trainer has carried it out.
class InProcessInjector : public Fault {
 public:
  struct Order {
    probe::InProcessRule::InProcessFault fault_type;
    /// The evidence to report. If empty, the job supplies the evidence.
    std::string done;
    int64_t number = 0;
    Duration delay{};
    double factor = 1;
  };

  InProcessInjector(const Injection& injection, Order order);
  ~InProcessInjector() override;

  Effect poll() override;

 private:
  probe::Page* page_;
  uint32_t index_;
  std::string done_;
};

inline std::unique_ptr<Fault> request_in_process_fault(const Injection& injection,
                                                       InProcessInjector::Order order) {
  return std::make_unique<InProcessInjector>(injection, std::move(order));
}

}  // namespace stressrig
