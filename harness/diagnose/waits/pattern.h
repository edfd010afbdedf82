#pragma once

#include <cstddef>
#include <functional>
#include <vector>

namespace stressrig {

/// Whether the operation at `position` has never before followed the operation that it follows now,
/// although others have. Operations are alike if `form_of` gives equal values for them.
template <class Entry, class FormOf>
bool breaks_pattern(const std::vector<Entry>& entries, size_t position, FormOf form_of) {
  if (position == 0 || position >= entries.size()) return false;
  const auto alike = [&](size_t a, size_t b) {
    return std::invoke(form_of, entries[a]) == std::invoke(form_of, entries[b]);
  };
  bool has_precedent = false;
  for (size_t i = 1; i < position; ++i) {
    if (!alike(i - 1, position - 1)) continue;
    if (alike(i, position)) return false;
    has_precedent = true;
  }
  return has_precedent;
}

}  // namespace stressrig
