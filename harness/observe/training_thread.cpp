#include "harness/observe/training_thread.h"

#include <fmt/format.h>
#include <linux/futex.h>
#include <re2/re2.h>
#include <sys/syscall.h>

#include <algorithm>
#include <sstream>

#include "core/files.h"
#include "core/text.h"
#include "harness/observe/python_stacks.h"

namespace stressrig {
namespace {

constexpr size_t kMaxPlaceLength = 200;

/// What the first argument of a system call is.
enum class Subject : uint8_t { other, descriptor, child };

struct KnownCall {
  long number;
  const char* name;
  Subject subject = Subject::descriptor;
};

constexpr auto kKnownCalls = std::to_array<KnownCall>({
    {SYS_read, "read"},
    {SYS_readv, "read"},
    {SYS_pread64, "read"},
    {SYS_write, "write"},
    {SYS_writev, "write"},
    {SYS_pwrite64, "write"},
    {SYS_fsync, "fsync"},
    {SYS_fdatasync, "fsync"},
    {SYS_flock, "flock"},
    {SYS_fcntl, "fcntl"},
    {SYS_ioctl, "ioctl"},
    {SYS_recvfrom, "recv"},
    {SYS_recvmsg, "recv"},
    {SYS_sendto, "send"},
    {SYS_sendmsg, "send"},
    {SYS_connect, "connect"},
    {SYS_accept, "accept"},
    {SYS_accept4, "accept"},
    {SYS_wait4, "wait", Subject::child},
    {SYS_waitid, "wait", Subject::other},
    {SYS_openat, "open", Subject::other},
    {SYS_ppoll, "poll", Subject::other},
    {SYS_pselect6, "select", Subject::other},
    {SYS_epoll_pwait, "epoll_wait", Subject::other},
#ifdef SYS_poll
    {SYS_poll, "poll", Subject::other},
    {SYS_select, "select", Subject::other},
    {SYS_epoll_wait, "epoll_wait", Subject::other},
    {SYS_pause, "pause", Subject::other},
#endif
});

/// The threads that c10d keeps polling while a job is idle, and stressrig's own. None of them
/// releases a lock that the job's code waits for, unless an operation is pending.
constexpr auto kServiceThreads = std::to_array<std::string_view>(
    {"gloo_tcp_loop", "pt_tcpstore", "pt_nccl", probe::kDumpThreadName});

struct SystemCall {
  /// Negative if the thread is blocked outside a system call, as in a page fault.
  long number = -1;
  std::array<uint64_t, 4> arguments{};

  bool waits_without_timeout() const {
    const uint64_t command = arguments[1] & ~uint64_t{FUTEX_PRIVATE_FLAG | FUTEX_CLOCK_REALTIME};
    return number == SYS_futex && (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET) &&
           arguments[3] == 0;
  }
  bool waits_for_own_threads() const {
    return waits_without_timeout() && (arguments[1] & FUTEX_PRIVATE_FLAG) != 0;
  }
  /// Some builds do not name that thread. It asks for 64 events, with a timeout of 10 ms.
  bool is_gloo_loop() const {
    const auto* known = std::ranges::find(kKnownCalls, number, &KnownCall::number);
    return known != kKnownCalls.end() && std::string_view(known->name) == "epoll_wait" &&
           arguments[2] == 64 && arguments[3] == 10;
  }
  /// Before Python 3.11, time.sleep is a select on no descriptors.
  bool sleeps() const {
    return number == SYS_nanosleep || number == SYS_clock_nanosleep ||
           (number == SYS_pselect6 && arguments[0] == 0);
  }
};

/// Returns nullopt for a running thread.
std::optional<SystemCall> parse_system_call(const std::string& text) {
  std::istringstream words(text);
  SystemCall call;
  if (!(words >> call.number)) return std::nullopt;
  for (uint64_t& argument : call.arguments) words >> std::hex >> argument;
  return call;
}

class ThreadInspector {
 public:
  ThreadInspector(const JobProcess& trainer, const Process& process, const ProcessAccess& access)
      : trainer_(&trainer),
        process_(&process),
        access_(&access),
        memory_(access.open_memory(trainer.pid)) {}

  TrainingThread blocked_in(const SystemCall& call, pid_t thread) const {
    if (call.sleeps()) return {ThreadState::sleeping, "in a sleep"};
    if (call.number != SYS_futex) return {ThreadState::blocked, describe(call)};
    if (holds_the_mutex(call, thread)) {
      return {ThreadState::deadlocked, "on a mutex that it holds itself"};
    }
    if (call.waits_for_own_threads() && no_thread_can_run()) {
      return {ThreadState::deadlocked, "on a lock that no thread can release"};
    }
    return {ThreadState::locked, "on a lock or a condition"};
  }

  /// `thread` is a pthread_t, or 0 for the main thread.
  std::string python_line(uint64_t thread) const {
    static const RE2 kFrame(R"re(  File "(.*)", line (\w+) in (.*))re");
    static const RE2 kLibraryFile(R"(-packages/|/lib/python\d|/_stressrig_hook/|^<frozen )");
    if (!trainer_->is_python() || !memory_) return "";
    const std::string stacks =
        read_python_stacks(memory_.get(), trainer_->kind.value_or(probe::ProgramInfo{}));
    const size_t start = thread != 0 ? stacks.find(fmt::format("Thread {:#018x}", thread)) : 0;
    if (start == std::string::npos) return "";
    std::string innermost;
    for (const std::string& line :
         split(stacks.substr(start, stacks.find("\n\n", start) - start), '\n')) {
      std::array<std::string, 3> parts;
      auto& [file, number, function] = parts;
      if (!RE2::FullMatch(line, kFrame, &file, &number, &function)) continue;
      const std::string place =
          fmt::format("{}:{} in {}", fs::path(file).filename().string(), number, function);
      if (!RE2::PartialMatch(file, kLibraryFile)) return place;
      if (innermost.empty()) innermost = (fs::path(file).parent_path().filename() / place).string();
    }
    return innermost;
  }

 private:
  std::string describe(const SystemCall& call) const {
    const auto* known = std::ranges::find(kKnownCalls, call.number, &KnownCall::number);
    if (known == kKnownCalls.end()) {
      return call.number < 0 ? "in the kernel" : fmt::format("in system call {}", call.number);
    }
    const auto first = static_cast<int32_t>(call.arguments[0]);
    std::string subject;
    if (known->subject == Subject::descriptor) subject = " on " + name_descriptor(first);
    if (known->subject == Subject::child && first > 0) {
      subject =
          fmt::format(" for its child {} (pid {})",
                      trim(try_read_file(fmt::format("/proc/{}/comm", first)).value_or("")), first);
    }
    return fmt::format("in {}(){}", known->name, subject);
  }

  std::string name_descriptor(int fd) const {
    std::error_code ignored;
    std::string target =
        fs::read_symlink(fmt::format("/proc/{}/fd/{}", trainer_->pid, fd), ignored);
    if (target.starts_with('/')) return target;
    return fmt::format("{} {}",
                       target.starts_with("socket:") ? "the socket with descriptor"
                       : target.starts_with("pipe:") ? "the pipe with descriptor"
                                                     : "descriptor",
                       fd);
  }

  /// A contended mutex of glibc has the value 2, and the id of its owner two words later.
  bool holds_the_mutex(const SystemCall& call, pid_t thread) const {
    std::array<int32_t, 3> mutex{};
    return call.waits_without_timeout() && memory_ &&
           pread(memory_.get(), mutex.data(), sizeof mutex,
                 static_cast<off_t>(call.arguments[0])) == sizeof mutex &&
           mutex[0] == 2 && mutex[2] == thread;
  }

  bool no_thread_can_run() const {
    return std::ranges::all_of(process_->threads(), [&](pid_t thread) {
      const std::string name =
          process_->read(fmt::format("task/{}/comm", thread).c_str()).value_or("");
      if (std::ranges::any_of(kServiceThreads, [&](auto each) { return name.starts_with(each); })) {
        return true;
      }
      const auto call = parse_system_call(access_->read_syscall(trainer_->pid, thread));
      return call && (call->waits_for_own_threads() || call->is_gloo_loop());
    });
  }

  const JobProcess* trainer_;
  const Process* process_;
  const ProcessAccess* access_;
  Fd memory_;
};

}  // namespace

std::optional<TrainingThread> inspect_training_thread(const JobProcess& trainer,
                                                      const probe::Page& page,
                                                      const ProcessAccess& access) {
  // If the training thread has ended, the main thread is what keeps the trainer alive.
  const bool is_known =
      page.trainer == trainer.pid && trainer.process &&
      std::ranges::count(trainer.process->threads(), page.training_tid.load()) > 0;
  const pid_t thread = is_known ? page.training_tid.load() : trainer.pid;
  const std::string text = access.read_syscall(trainer.pid, thread);
  if (text.empty() || !trainer.process) return std::nullopt;
  const ThreadInspector inspector(trainer, *trainer.process, access);
  const auto call = parse_system_call(text);
  TrainingThread seen = call ? inspector.blocked_in(*call, thread) : TrainingThread{};
  seen.call = printable(seen.call, kMaxPlaceLength);
  seen.line =
      printable(inspector.python_line(is_known ? page.training_thread.load() : 0), kMaxPlaceLength);
  return seen;
}

}  // namespace stressrig
