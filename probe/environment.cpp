#include "probe/environment.h"

#include <alloca.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "probe/runtime.h"

namespace stressrig::probe {
namespace {

/// These limits bound the stack space that the execve hook uses.
constexpr size_t kMaxVariables = 4096;
constexpr size_t kMaxValueLength = 32768;

Next<int(const char*, char* const*, char* const*)> next_execve("execve");

__attribute__((constructor)) void look_up_all() {
  look_up(next_execve);
}

bool is_variable(const char* entry, const char* name) {
  const size_t length = strlen(name);
  return strncmp(entry, name, length) == 0 && entry[length] == '=';
}

}  // namespace

void put_python_hook_first() {
  const char* ours = node->python_hook.data();
  const char* theirs = getenv("PYTHONPATH");
  if (theirs == nullptr || *theirs == 0) {
    setenv("PYTHONPATH", ours, 1);
    return;
  }
  const size_t length = node->python_hook.size();
  if (strncmp(theirs, ours, length) == 0 && (theirs[length] == ':' || theirs[length] == 0)) return;
  char* both = nullptr;
  if (asprintf(&both, "%s:%s", ours, theirs) < 0) return;
  setenv("PYTHONPATH", both, 1);
  free(both);
}

// A program built with AddressSanitizer refuses to start if another library is preloaded first.
// ASAN_OPTIONS disables that check. This function disables it if the job overwrites that variable.
STRESSRIG_EXPORT const char* asan_default_options() __asm__("__asan_default_options");

__attribute__((no_sanitize_address)) const char* asan_default_options() {
  return "verify_asan_link_order=0";
}

// Shells and Python start programs with this call, often after vfork, so it must not allocate.
STRESSRIG_EXPORT int execve(const char* path, char* const* argv, char* const* envp) noexcept {
  if (node == nullptr || envp == nullptr) return next_execve.get()(path, argv, envp);
  size_t count = 0;
  bool in_job = false;
  const char* theirs = "";
  for (; envp[count] != nullptr; ++count) {
    in_job = in_job || is_variable(envp[count], kFolderVariable);
    if (is_variable(envp[count], "LD_PRELOAD")) theirs = strchr(envp[count], '=') + 1;
  }
  if (!in_job || count > kMaxVariables || strlen(theirs) > kMaxValueLength ||
      strstr(theirs, "libstressrig_probe") != nullptr) {
    return next_execve.get()(path, argv, envp);
  }
  const size_t size = sizeof "LD_PRELOAD=:" + node->library.size() + strlen(theirs);
  auto* preload = static_cast<char*>(alloca(size));
  snprintf(preload, size, "LD_PRELOAD=%s%s%s", node->library.data(), *theirs != 0 ? ":" : "",
           theirs);
  auto** patched = static_cast<char**>(alloca((count + 2) * sizeof(char*)));
  char** end = std::copy_if(envp, envp + count, patched,
                            [](const char* entry) { return !is_variable(entry, "LD_PRELOAD"); });
  end[0] = preload;
  end[1] = nullptr;
  return next_execve.get()(path, argv, patched);
}

}  // namespace stressrig::probe
