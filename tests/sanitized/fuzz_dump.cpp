// Any bytes as the flight-recorder dumps of a job, with a line of dashes between two ranks.

#include "harness/commands/explain/dump_explanation.h"
#include "tests/sanitized/fuzz.h"

namespace stressrig::test {

void fuzz(std::string_view input) {
  static const Signatures kSignatures({});
  constexpr std::string_view kSeparator = "\n---\n";
  DumpMerger merger;
  JobDumps dumps;
  for (int rank = 0; !input.empty(); ++rank) {
    const size_t end = std::min(input.find(kSeparator), input.size());
    merger.add(rank, parse_dump(input.substr(0, end)));
    dumps.files[rank] = "dump";
    input.remove_prefix(std::min(end + kSeparator.size(), input.size()));
  }
  dumps.operations = merger.finish();
  require(!explain(dumps, kSignatures).causes.empty());
}

}  // namespace stressrig::test
