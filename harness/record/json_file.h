#pragma once

#include "core/files.h"
#include "core/json.h"

namespace stressrig {

/// Reads a file that holds one JSON document. Throws InputError, which names the file, if it cannot
/// be read, is larger than `max_size`, or is not JSON in UTF-8.
Json read_json_file(const fs::path& file, Bytes max_size);

/// Decodes a document that was read from `file` as a T. Throws InputError, which names the file.
template <class T>
T decode_document(const Json& document, const fs::path& file) {
  const auto damaged = [&](const std::exception& error) {
    return InputError("{} is damaged, or from a newer stressrig: {}", printable(file.string()),
                      printable(error.what(), 200));
  };
  try {
    T value{};
    decode(document, value);
    return value;
  } catch (const Json::exception& error) {
    throw damaged(error);
  } catch (const InputError& error) {
    throw damaged(error);
  }
}

/// Throws InputError unless the document's `format` is one that this release reads.
void check_format(const Json& document, const fs::path& file);

/// False only if the path certainly does not exist. True for a dangling symlink, and for any path
/// in a folder that cannot be searched.
bool may_exist(const fs::path& path);

/// The error for a path that could not be opened with this `errno`.
InputError cannot_read(const fs::path& path, int code);

}  // namespace stressrig
