#pragma once

// What all parts of the probe share. The probe runs inside other people's programs: it uses no C++
// runtime, takes no lock, and does its own I/O with raw system calls so as not to meet its hooks.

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
/// This process's role. Children inherit it until they say otherwise.
extern std::atomic<int> role;

/// A report from this process, made now.
Report new_report(Report::Kind kind);

/// Maps the node's page. False outside stressrig.
bool attach_to_node();

/// Maps a rank's page, and makes it if the agent has not. Null on failure.
Page* map_rank_page(int rank);

/// Opens one of the probe's own files, whose name is `prefix` and the rank. -1 on failure.
int open_own_file(const char* prefix, int rank, int flags);
bool is_own_file(const char* path);

/// Sends a report of what this process does in its rank.
void send(const Report& report);

void send_note(const char* key, const char* value);
/// Counts a failure of the probe or the hook. The first few of a process are also described.
void report_error(const char* what);
/// Sends a report of a process's life at once. The result is as Ring::push's.
uint64_t announce(const Report& report);

/// Wakes the agent. If that fails, it looks at the page within a few milliseconds anyway.
void ring_doorbell();

/// Signals do not cut it short.
void sleep_for_us(int64_t microseconds);

/// Counts a hit unless there have been `max` already, and says whether it did.
bool count_hit(Hits& hits, int64_t max, const char* what);

/// Puts `errno` back when it goes out of scope.
class KeepErrno {
 public:
  KeepErrno() = default;
  KeepErrno(const KeepErrno&) = delete;
  KeepErrno& operator=(const KeepErrno&) = delete;
  ~KeepErrno() { errno = saved_; }

 private:
  int saved_ = errno;
};

/// The definition that a hook hides. Each file of hooks looks its own up when the probe loads,
/// since dlsym is not safe in a signal handler; a hook that is called earlier looks it up then.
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

#define STRESSRIG_EXPORT extern "C" __attribute__((visibility("default")))
