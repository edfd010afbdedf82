#pragma once

namespace stressrig::probe {

/// Reports a call that has just failed with `errno`, unless that is an everyday error such as
/// ENOENT. Its path is `path` below the folder `fd` (or AT_FDCWD), or that of `fd` if `path` is
/// null.
void report_failed_call(const char* call, int fd, const char* path);

}  // namespace stressrig::probe
