#pragma once

// State and helpers shared by all parts of the probe. The probe runs inside the user's programs, so
// it uses no C++ runtime and takes no lock. Its own I/O uses raw syscalls to bypass its hooks.

#include <dlfcn.h>

#include <atomic>
#include <cerrno>

#include "probe/page.h"

namespace stressrig::probe {

/// A pointer that one thread may set, on becoming the trainer, while others are in a hook.
struct PagePointer : std::atomic<Page*> {
  Page* operator->() const { return load(); }
};

/// Null outside stressrig, and until the probe's constructor has run.
extern NodePage* node;
/// Also null in a process that belongs to no rank.
extern PagePointer page;
extern std::atomic<int> own_rank;
extern int own_local_rank;
/// This process's role. Children inherit it until they report their own.
extern std::atomic<int> role;

/// A report with this process's identity, its progress and the current time filled in.
Report new_report(Report::Kind kind);

/// Maps the node's page. False outside stressrig.
bool attach_to_node();

/// Maps a rank's page, and creates it if the agent has not. Null on failure.
Page* map_rank_page(int rank);

/// Opens one of the probe's own files, whose name is `prefix` and the rank. -1 on failure.
int open_own_file(const char* prefix, int rank, int flags);
bool is_own_file(const char* path);

/// Queues a report in the rank's ring, or in the node's ring if the process has no rank.
void send(const Report& report);

void send_note(const char* key, const char* value);
/// Counts an error in the probe or the hook. A process's first few errors are also sent as notes.
void report_error(const char* what);
/// Queues a process lifecycle report in the node's ring, and wakes the agent. Returns the result of
/// Ring::push.
uint64_t announce(const Report& report);

/// Wakes the agent. If that fails, the agent still polls the page within a few milliseconds.
void ring_doorbell();

/// Sleeps for the full time, even if a signal interrupts the sleep.
void sleep_for_us(int64_t microseconds);

/// Counts a hit and returns true, unless there have already been `max` hits.
bool count_hit(Hits& hits, int64_t max, const char* what);

/// Restores `errno` when it goes out of scope.
class KeepErrno {
 public:
  KeepErrno() = default;
  KeepErrno(const KeepErrno&) = delete;
  KeepErrno& operator=(const KeepErrno&) = delete;
  ~KeepErrno() { errno = saved_; }

 private:
  int saved_ = errno;
};

/// The real function that a hook overrides. Each file of hooks resolves its functions when the
/// probe loads, because dlsym is not async-signal-safe. A hook that runs earlier resolves on first
/// use.
template <class Function>
class Next {
 public:
  explicit constexpr Next(const char* name) : name_(name) {}

  Function* get() {
    Function* function = function_.load(std::memory_order_relaxed);
    if (function == nullptr) [[unlikely]] {
      function = reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name_));
      function_.store(function, std::memory_order_relaxed);
    }
    return function;
  }

 private:
  const char* name_;
  std::atomic<Function*> function_{nullptr};
};

template <class... Nexts>
void look_up(Nexts&... nexts) {
  (nexts.get(), ...);
}

}  // namespace stressrig::probe

/// This model never allocates, and so is safe in any hook.
#define STRESSRIG_THREAD_LOCAL __attribute__((tls_model("initial-exec"))) thread_local
#define STRESSRIG_EXPORT extern "C" __attribute__((visibility("default")))
