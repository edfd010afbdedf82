// The trainer writes its own stacks on a signal. That needs no tools and no right to trace it, but
// it may cut a C program's sleep short, and a stopped process has to be continued for it. A watched
// job must be spared both, so there eu-stack and py-spy are used if they are installed.

#include "harness/monitor/stacks.h"

#include <cxxabi.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <csignal>
#include <thread>

#include "core/error.h"
#include "core/spawn.h"
#include "core/text.h"

namespace stressrig {
namespace {

using namespace std::chrono_literals;

constexpr Duration kLongestAnswer = 300ms;
constexpr Duration kLongestTool = 2s;
constexpr size_t kMostText = size_t{128} << 10;

/// From "libc.so.6(_Z3foov+0x1f)[0x7f..]" to "foo() +0x1f in libc.so.6".
std::string readable(const std::string& line) {
  static const RE2 frame(R"((.*)\((\w*)(\+\w+)?\) ?\[\w+\])");
  std::string file;
  std::string symbol;
  std::string offset;
  if (!RE2::FullMatch(line, frame, &file, &symbol, &offset)) return line;
  const std::unique_ptr<char, void (*)(void*)> plain(
      symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr)
                               : nullptr,
      std::free);
  return fmt::format("  {} {} in {}",
                     plain            ? plain.get()
                     : symbol.empty() ? "?"
                                      : symbol,
                     offset, fs::path(file).filename().string());
}

/// The stack is to show where the job is, as it would without stressrig.
bool is_own_frame(const std::string& line) {
  return line.find("/_stressrig_hook/") != std::string::npos ||
         line.find("/libstressrig_probe.so") != std::string::npos;
}

bool is_stopped(const Process& process) {
  return process.stat().value_or(ProcessStat{}).state == 'T';
}

std::optional<std::string> ask(const Process& trainer, probe::Page& page, const fs::path& file,
                               Custody custody) {
  const int signal = page.stack_signal;
  const bool stopped = is_stopped(trainer);
  // The job may have closed the descriptor, and have a file of its own at that number.
  std::error_code ignored;
  if (signal < SIGRTMIN || page.trainer != trainer.pid() || !trainer.handles(Signal{signal}) ||
      !fs::equivalent(fmt::format("/proc/{}/fd/{}", trainer.pid(), page.stack_fd.load()), file,
                      ignored) ||
      (custody == Custody::watched && (stopped || !page.resumes_calls))) {
    return std::nullopt;
  }
  fs::resize_file(file, 0, ignored);
  const int32_t before = page.stack_dumps;
  page.stay_after_dump = stopped;
  syscall(SYS_tgkill, trainer.pid(), trainer.pid(), signal);
  if (stopped) trainer.send_signal(SIGCONT);
  const auto await = [](const auto& condition) {
    const Duration deadline = monotonic_now() + kLongestAnswer;
    while (!condition() && monotonic_now() < deadline) std::this_thread::sleep_for(1ms);
    return condition();
  };
  const bool answered = await([&] { return page.stack_dumps != before; });
  if (stopped && trainer.send_signal(SIGSTOP)) await([&] { return is_stopped(trainer); });
  page.stay_after_dump = false;
  if (!answered) return std::nullopt;
  std::string text;
  for (const std::string& line : split(try_read_file(file, kMostText).value_or(""), '\n')) {
    if (!is_own_frame(line)) text += readable(line) + "\n";
  }
  return text;
}

std::string ask_tools(const Process& trainer) {
  const std::string pid = std::to_string(trainer.pid());
  std::string text;
  for (const std::vector<std::string>& argv :
       {std::vector<std::string>{"py-spy", "dump", "--nonblocking", "--pid", pid},
        {"eu-stack", "--pid", pid}}) {
    if (!find_in_path(argv[0])) continue;
    try {
      // Its symbols are not to be fetched from anywhere.
      const Captured answer =
          capture({.argv = argv, .env = {{"DEBUGINFOD_URLS", ""}}}, kLongestTool);
      text += fmt::format("From {}:\n{}{}\n", argv[0], answer.output, answer.errors);
    } catch (const Error& error) {
      text += fmt::format("{}\n", error.what());
    }
  }
  return text.empty()
             ? "The trainer could not be asked for its stacks. With py-spy and eu-stack in "
               "PATH, stressrig reads them from outside.\n"
             : text;
}

}  // namespace

std::string stacks_of(int rank, const std::list<Member>& members, probe::Page& page,
                      const ProbeFolder& folder) {
  std::string text;
  std::string stacks;
  for (const Member& member : members) {
    if (member.rank != rank || !member.role || !member.process || member.dying()) continue;
    const Process& process = *member.process;
    text += fmt::format("{} (pid {}): state {}, in the kernel at {}\n", name_of(*member.role),
                        member.pid, process.stat().value_or(ProcessStat{}).state,
                        process.read("wchan").value_or("?"));
    if (member.role != Role::trainer) continue;
    const auto answer = ask(process, page, folder.stacks_file(rank), folder.custody());
    stacks = answer ? *answer : ask_tools(process);
  }
  if (text.empty()) return text;
  return valid_utf8(fmt::format("{}\n{}\n", text, trim(stacks).substr(0, kMostText)));
}

}  // namespace stressrig
