#include "harness/record/stack_files.h"

#include <fmt/format.h>

namespace stressrig {

fs::path StackFiles::file_of(int rank, int attempt) const {
  return folder_ / fmt::format("attempt-{}/rank-{}.txt", attempt, rank);
}

void StackFiles::append(int rank, int attempt, const std::string& text) {
  std::deque<Entry>& entries = entries_[rank];
  std::error_code ignored;  // writing the file reports any error
  const fs::path file = file_of(rank, attempt);
  fs::create_directories(file.parent_path(), ignored);
  replace_file(file, try_read_file(file).value_or("") + text);
  entries.push_back({attempt, text.size()});
  if (entries.size() <= kMaxHangs) return;

  const Entry oldest = entries.front();
  entries.pop_front();
  const fs::path oldest_file = file_of(rank, oldest.attempt);
  std::string rest = try_read_file(oldest_file).value_or("");
  if (!rest.erase(0, oldest.size).empty()) return replace_file(oldest_file, rest);
  fs::remove(oldest_file, ignored);
  fs::remove(oldest_file.parent_path(), ignored);  // fails if other ranks' files remain
}

}  // namespace stressrig
