#include <fmt/format.h>

#include "injectors/in_process_injector.h"

namespace stressrig {
namespace {

std::unique_ptr<Fault> inject_crash(const Injection& injection) {
  const std::string& how = injection.param("how");
  if (how == "abort") {
    return request_in_process_fault(injection, {InProcessFault::abort, "the trainer called abort"});
  }
  if (how == "segfault") {
    return request_in_process_fault(
        injection, {InProcessFault::segfault, "the trainer wrote through a null pointer"});
  }
  const int64_t code = injection.has("code") ? parse_integer(injection.param("code")) : 1;
  return request_in_process_fault(
      injection, {InProcessFault::exit, fmt::format("the trainer called _exit({})", code), code});
}

std::optional<ValidationError> check_crash(const PlannedFault& fault) {
  if (!fault.params.contains("code") || fault.params.at("how") == "exit") return std::nullopt;
  return ValidationError{"code", "an exit code is only valid with 'how: exit'"};
}

ParamValues draw_crash(Rng& rng) {
  ParamValues values{{"how", rng.one_of<std::string>({"segfault", "abort", "exit"})}};
  if (values["how"] == "exit") values["code"] = std::to_string(rng.between(0, 3));
  return values;
}

}  // namespace

FaultKind crash_kind() {
  return in_process_kind({
      .name = "crash",
      .summary = "Makes the trainer crash or exit immediately.",
      .params = {{.name = "how",
                  .type = ParamType::word,
                  .help = "How the trainer dies.",
                  .fallback = "segfault",
                  .words = {"segfault", "abort", "exit"}},
                 {.name = "code",
                  .type = ParamType::integer,
                  .help = "The exit code for 'how: exit'. The default is 1.",
                  .max = 255}},
      .causes = {Cause::process_crash, Cause::app_error},
      .causes_of =
          [](const PlannedFault& fault) {
            return std::vector{fault.params.at("how") == "exit" ? Cause::app_error
                                                                : Cause::process_crash};
          },
      .momentary = true,
      .check = check_crash,
      .draw = draw_crash,
      .inject = inject_crash,
  });
}

}  // namespace stressrig
