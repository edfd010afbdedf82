#pragma once

#include <nlohmann/json.hpp>
#include <string_view>

namespace stressrig {

inline constexpr size_t kMaxPickleValues = 4'000'000;
inline constexpr size_t kMaxPickleTextBytes = size_t{256} << 20;
inline constexpr int kMaxPickleDepth = 32;

/// Whether the bytes start as a Python pickle of protocol 2 to 5 does.
bool looks_like_pickle(std::string_view bytes);

/// Reads a pickle of plain data: dicts with string keys, lists, tuples, strings, numbers, booleans
/// and None. It implements no opcode that imports or calls anything. Throws InputError for any
/// other content, and beyond the limits above, which count a shared value each time it is used.
nlohmann::json read_pickle(std::string_view bytes);

}  // namespace stressrig
