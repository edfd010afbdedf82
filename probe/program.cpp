#include "probe/program.h"

#include <sys/auxv.h>

#include <algorithm>
#include <cstdlib>

// Null unless the program is CPython or is linked with it.
extern "C" {
__attribute__((weak, visibility("default"))) extern char python_runtime __asm__("_PyRuntime");
__attribute__((weak, visibility("default"))) const char* python_version() __asm__("Py_GetVersion");
}

namespace stressrig::probe {
namespace {

bool is_in_system_folder(const char* path) {
  constexpr std::array kFolders{"/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/", "/usr/lib"};
  return path != nullptr && std::ranges::any_of(kFolders, [&](const char* folder) {
           return strncmp(path, folder, strlen(folder)) == 0;
         });
}

}  // namespace

ProgramInfo describe_program() {
  ProgramInfo program{};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes it as a number
  const auto* path = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
  program.in_system_folder = is_in_system_folder(path) ? 1 : 0;
  if (&python_runtime == nullptr || python_version == nullptr) return program;
  const char* version = python_version();
  program.python_runtime = reinterpret_cast<uintptr_t>(&python_runtime);
  program.python_minor = static_cast<int32_t>(strtol(version + strlen("3."), nullptr, 10));
  program.free_threaded = strstr(version, "free-threading") != nullptr ? 1 : 0;
  return program;
}

}  // namespace stressrig::probe
