#include "harness/detect/symptoms.h"

#include <re2/re2.h>
#include <re2/set.h>

#include <algorithm>
#include <array>
#include <vector>

#include "core/error.h"

namespace stressrig {
namespace {

struct Row {
  Symptom symptom;
  std::optional<Cause> cause;
  const char* pattern;
};

/// Where several match, the first wins: a proof before a consequence, and a collective library's
/// broken pipe, which is a lost peer, before anybody else's.
constexpr auto kRows = std::to_array<Row>({
    {Symptom::device_out_of_memory, Cause::device_oom,
     "CUDA out of memory|CUDA error: out of memory"},
    {Symptom::out_of_memory, Cause::host_oom,
     R"(DefaultCPUAllocator: can't allocate|std::bad_alloc|\bMemoryError\b|Cannot allocate memory)"},
    {Symptom::too_many_files, Cause::fd_exhaustion, "Too many open files|items of ancdata"},
    {Symptom::no_space, Cause::disk_full, "No space left on device|Disk quota exceeded"},
    {Symptom::io_error, Cause::storage_error,
     "Input/output error|Stale file handle|Remote I/O error"},
    // On a file, these are a network file system's failures.
    {Symptom::io_error, Cause::storage_error,
     "cannot (open|read) /.*: (Connection timed out|Transport endpoint is not connected|Cannot "
     "send after transport endpoint shutdown)"},
    {Symptom::file_unavailable, Cause::storage_error,
     "cannot (open|read) /.*: (No such file or directory|Permission denied)"},
    {Symptom::bad_data, Cause::data_corruption,
     "checksum mismatch|truncated sample|image file is truncated|corrupted record at"},
    {Symptom::collective_timeout, std::nullopt,
     "Watchdog caught collective operation timeout|Timed out waiting"},
    {Symptom::peer_disconnected, std::nullopt, "(gloo|c10d|TCPStore).*Broken pipe"},
    {Symptom::worker_died, std::nullopt,
     "(?i)loader worker .*(exited unexpectedly|is killed by signal)"},
    {Symptom::broken_pipe, std::nullopt,
     R"(Broken pipe|\bEOFError\b|unexpected EOF on the connection)"},
    {Symptom::peer_disconnected, std::nullopt,
     "Connection (closed|reset) by (remote )?peer|Socket closed|Failed to recv, got 0 bytes|remote "
     "process exited or there was a network error"},
});

const RE2::Set& patterns() {
  static const RE2::Set set = [] {
    RE2::Options options;
    options.set_encoding(RE2::Options::EncodingLatin1);  // logs hold any bytes
    RE2::Set all(options, RE2::UNANCHORED);
    for (const Row& row : kRows) {
      if (all.Add(row.pattern, nullptr) < 0) {
        throw Error("bad pattern for a symptom: {}", row.pattern);
      }
    }
    all.Compile();
    return all;
  }();
  return set;
}

}  // namespace

std::optional<Symptom> classify_line(std::string_view line) {
  std::vector<int> matches;
  if (!patterns().Match({line.data(), line.size()}, &matches)) return std::nullopt;
  return kRows.at(static_cast<size_t>(std::ranges::min(matches))).symptom;
}

std::optional<Cause> cause_behind(Symptom symptom) {
  return std::ranges::find(kRows, symptom, &Row::symptom)->cause;
}

bool blames_a_peer(Symptom symptom) {
  return symptom == Symptom::peer_disconnected || symptom == Symptom::collective_timeout;
}

}  // namespace stressrig
