#include "harness/cluster/protocol/file_chunks.h"

#include <fcntl.h>

#include <algorithm>
#include <charconv>

#include "core/error.h"
#include "core/text.h"

namespace stressrig {
namespace {

std::string to_hex(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string hex;
  hex.reserve(bytes.size() * 2);
  for (const char c : bytes) {
    const auto byte = static_cast<uint8_t>(c);
    hex += kDigits[byte >> 4];
    hex += kDigits[byte & 15];
  }
  return hex;
}

std::string from_hex(const std::string& hex) {
  std::string bytes(hex.size() / 2, '\0');
  for (size_t i = 0; i < bytes.size(); ++i) {
    uint8_t byte = 0;
    std::from_chars(&hex[i * 2], &hex[(i * 2) + 2], byte, 16);
    bytes[i] = static_cast<char>(byte);
  }
  return bytes;
}

}  // namespace

void send_files(const fs::path& folder, const fs::path& prefix, Link& link) {
  for (const fs::path& path : files_below(folder)) {
    const Fd file = open_file(path, O_RDONLY);
    // The last chunk is always empty, so that an empty file is sent too.
    for (bool more = true; more;) {
      std::string bytes;
      errno = 0;
      more = read_some(file.get(), bytes) == ReadState::got_data;
      if (!more && errno != 0) throw_errno("cannot read {}", printable(path.string()));
      link.send(FileChunk{prefix / path.lexically_relative(folder), to_hex(bytes)});
      link.drain(kSilenceTimeout);
      link.exchange();
      if (link.closed() || link.silent()) throw Error("lost the controller while sending outputs");
    }
  }
}

void store_chunk(const FileChunk& chunk, const fs::path& folder) {
  const fs::path name = chunk.path;
  if (name.is_absolute() || std::ranges::count(name, "..") > 0) {
    throw Error("an agent sent a file for {}, which is outside its folder", printable(chunk.path));
  }
  fs::create_directories((folder / name).parent_path());
  if (!write_all(open_file(folder / name, O_WRONLY | O_CREAT | O_APPEND).get(),
                 from_hex(chunk.hex))) {
    throw_errno("cannot write {}", printable((folder / name).string()));
  }
}

}  // namespace stressrig
