#pragma once

#include <dlfcn.h>

#include <type_traits>

namespace stressrig::gpu {

/// A function in a library that is loaded at run time. It returns a status code, with 0 for
/// success.
template <class... Args>
struct Function {
  const char* name;
};

/// The status returned if the library lacks the function. NVIDIA's status codes are never negative.
inline constexpr int kNoSuchFunction = -1;

template <class... Args>
int call(void* library, Function<Args...> function, std::type_identity_t<Args>... args) {
  void* found = library != nullptr ? dlsym(library, function.name) : nullptr;
  return found != nullptr ? reinterpret_cast<int (*)(Args...)>(found)(args...) : kNoSuchFunction;
}

}  // namespace stressrig::gpu
