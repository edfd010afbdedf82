// Whatever a launcher delivers is messages, or an Error that ends the run.

#include <fcntl.h>

#include "harness/cluster/protocol/link.h"
#include "tests/sanitized/fuzz.h"

namespace stressrig::test {

void fuzz(std::string_view input) {
  Link link(file_with(input), open_file("/dev/null", O_WRONLY));
  try {
    while (!link.closed()) {
      for (const ReceivedMessage& letter : link.exchange()) link.send(letter.message);
    }
  } catch (const Error&) {
    return;
  }
}

}  // namespace stressrig::test
