#include "harness/observe/stacks.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <cstring>

#include "core/text.h"
#include "harness/observe/native_stack.h"
#include "harness/observe/python_stacks.h"

namespace stressrig {
namespace {

constexpr size_t kMaxStackText = size_t{128} << 10;
constexpr int kMaxLoadersRead = 8;

/// Removes stressrig's frames, so that the stack looks as it would without stressrig.
std::string without_own_frames(const std::string& stacks) {
  static const RE2 kDumpThread(R"(Thread \w+ .*\n.* in _serve_dumps\n\n?)");
  std::string rest = stacks;
  RE2::Replace(&rest, kDumpThread, "");
  std::vector<std::string> lines = split(rest, '\n');
  std::erase_if(lines, [](const std::string& line) {
    return line.find("/_stressrig_hook/") != std::string::npos ||
           line.ends_with(" libstressrig_probe.so");
  });
  return join(lines, "\n");
}

std::string python_stacks_of(const JobProcess& member, const ProcessAccess& access) {
  if (!member.is_python()) return "";
  const Fd memory = access.open_memory(member.pid);
  if (!memory) {
    return fmt::format("No Python stacks: this host does not let stressrig read pid {}: {}.\n\n",
                       member.pid, std::strerror(errno));
  }
  return read_python_stacks(memory.get(), member.kind.value_or(probe::ProgramInfo{})) + "\n";
}

}  // namespace

std::string stacks_of(int rank, const std::list<JobProcess>& members, probe::Page& page,
                      const ProbeFolder& folder, const ProcessAccess& access) {
  std::string states;
  std::string of_trainer;
  std::string of_loaders;
  int loaders = 0;
  for (const JobProcess& member : members) {
    if (member.rank != rank || !member.role || !member.process || member.dying()) continue;
    const Process& process = *member.process;
    states += fmt::format("{} (pid {}): state {}, in the kernel at {}\n", name_of(*member.role),
                          member.pid, process.stat().value_or(ProcessStat{}).state,
                          process.read("wchan").value_or("?"));
    const bool is_loader =
        member.role == Role::loader_worker || member.role == Role::loader_manager;
    if (member.role == Role::trainer) {
      of_trainer = python_stacks_of(member, access);
      of_trainer += take_native_stack(process, rank, page, folder);
    } else if (is_loader && member.is_python() && ++loaders <= kMaxLoadersRead) {
      of_loaders += fmt::format("\nIn the {} (pid {}):\n{}", name_of(*member.role), member.pid,
                                python_stacks_of(member, access));
    }
  }
  if (states.empty()) return states;
  const std::string stacks = without_own_frames(of_trainer + of_loaders);
  return valid_utf8(fmt::format("{}\n{}\n", states, trim(stacks).substr(0, kMaxStackText)));
}

}  // namespace stressrig
