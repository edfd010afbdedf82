#include <fmt/format.h>

#include "core/host/installation.h"
#include "harness/commands/cli/usage.h"

namespace stressrig {
namespace {

constexpr std::string_view kClosing = R"(.SH ENVIRONMENT
.TP
.B STRESSRIG_WORKLOAD
A stressrig\-workload to use in place of the one beside stressrig.
.TP
.B NO_COLOR
Turns colour off.
.SH SEE ALSO
The scenario format, the record and the detectors are described in share/doc/stressrig/ of the
installation. The scenarios are in share/stressrig/scenarios/.
)";

std::string roff(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    const bool starts_line = escaped.empty() || escaped.back() == '\n';
    if (starts_line && (c == '.' || c == '\'')) escaped += "\\&";
    if (c == '\\' || c == '-') escaped += '\\';
    escaped += c == '\\' ? 'e' : c;
  }
  return escaped;
}

std::string synopsis(const Usage& command) {
  std::string line = command.name + " [OPTIONS]";
  for (const Usage::Option& option : command.options) {
    if (!option.positional()) continue;
    const std::string word = option.name + (option.repeats ? "..." : "");
    line += option.required ? " " + word : " [" + word + "]";
  }
  return line;
}

std::string details(const Usage& command) {
  std::string text = roff(command.summary) + "\n";
  for (const Usage::Option& option : command.options) {
    const bool shows_value = !option.positional() || option.value.find('|') != std::string::npos;
    text += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(option.name),
                        shows_value ? roff(option.value) : "", roff(option.help));
  }
  return text + fmt::format(".PP\n.nf\n{}\n.fi\n", roff(command.footer));
}

}  // namespace

std::string man_page(const Usage& program) {
  std::string page = fmt::format(
      ".TH STRESSRIG 1 \"\" \"stressrig {}\"\n"
      ".SH NAME\nstressrig \\- inject faults into ML training, and judge how it fails\n"
      ".SH SYNOPSIS\n.B stressrig\n.I COMMAND\n[OPTIONS]\n"
      ".SH DESCRIPTION\n{}.SH COMMANDS\n",
      version(), details(program));
  for (const Usage& command : program.commands) {
    page += fmt::format(".SS {}\n{}", roff(synopsis(command)), details(command));
  }
  return page += kClosing;
}

}  // namespace stressrig
