#pragma once

namespace stressrig::probe {

/// Reports a call that has just failed with `errno`, unless the error is routine, such as ENOENT.
/// `path` is resolved relative to the folder `fd`, which may be AT_FDCWD. If `path` is null, the
/// path of `fd` itself is reported.
void report_failed_call(const char* call, int fd, const char* path);

}  // namespace stressrig::probe
