#pragma once

#include <array>
#include <cstring>

namespace stressrig::probe {

/// Text in a fixed buffer. Longer text is truncated.
template <size_t Capacity>
struct Text {
  static constexpr size_t kMaxLength = Capacity - 1;
  std::array<char, Capacity> bytes;

  void assign(const char* text) {
    const size_t count = strnlen(text, kMaxLength);
    memcpy(bytes.data(), text, count);
    bytes[count] = 0;
  }
  const char* data() const { return bytes.data(); }
  size_t size() const { return strnlen(bytes.data(), kMaxLength); }
};

}  // namespace stressrig::probe
