// Whatever a journal holds, the detectors and the diagnosis get through it.

#include "core/json.h"
#include "harness/diagnose/history.h"
#include "tests/sanitized/fuzz.h"

namespace stressrig::test {

void fuzz(std::string_view input) {
  History history;
  for (const std::string& line : split(input, '\n')) {
    try {
      history.observe(parse_json<Observation>(line));
    } catch (const InputError&) {
      continue;
    }
  }
  json_text(encode(describe_job(history, Explain::last_failure)));
}

}  // namespace stressrig::test
