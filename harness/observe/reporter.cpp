#include "harness/observe/reporter.h"

namespace stressrig {

void Reporter::observe(std::optional<int> rank, int attempt, Event event, Duration instant) {
  sink_->take({.time = since_launch(instant),
               .node = node_,
               .rank = rank,
               .event = std::move(event),
               .attempt = attempt});
}

}  // namespace stressrig
