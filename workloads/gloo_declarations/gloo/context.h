#pragma once

// libtorch ships ProcessGroupGloo.hpp without the Gloo headers that it includes. That header holds
// Gloo's objects only by pointer, so these declarations are enough to compile it. Nothing here is
// ever instantiated: the real objects are made and used inside libtorch.

#include <chrono>

namespace gloo {

class Context {
 public:
  void setTimeout(std::chrono::milliseconds timeout);
};

}  // namespace gloo
