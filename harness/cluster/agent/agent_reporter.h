#pragma once

#include <string>

#include "harness/cluster/agent/controller_sink.h"
#include "harness/observe/reporter.h"

namespace stressrig {

/// A Reporter that can also send fault records and other messages. The monitor gets only the base
/// class, so it cannot send them.
class AgentReporter : public Reporter {
 public:
  AgentReporter(std::string node, ControllerSink& controller)
      : Reporter(std::move(node), controller), controller_(&controller) {}

  void record(const FaultEntry& entry) { controller_->send(entry); }
  void tell(const Message& message) { controller_->send(message); }

 private:
  ControllerSink* controller_;
};

}  // namespace stressrig
