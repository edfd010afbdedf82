#include "harness/record/json_file.h"

#include "harness/model/vocabulary.h"

namespace stressrig {

bool may_exist(const fs::path& path) {
  std::error_code ignored;
  return fs::symlink_status(path, ignored).type() != fs::file_type::not_found;
}

InputError cannot_read(const fs::path& path, int code) {
  std::error_code no_link;
  const fs::path target = fs::read_symlink(path, no_link);
  return InputError("cannot read {}{}: {}", printable(path.string()),
                    no_link ? "" : ", a link to " + printable(target.string()),
                    std::strerror(code));
}

Json read_json_file(const fs::path& file, Bytes max_size) {
  const std::string name = printable(file.string());
  const auto limit = static_cast<size_t>(max_size.count);
  const auto too_large = [&] {
    return InputError("{} is larger than {}, the largest size that stressrig reads", name,
                      rounded_text(max_size));
  };
  // A pipe has no size, and is measured by reading it.
  if (std::error_code no_size; fs::file_size(file, no_size) > limit && !no_size) throw too_large();
  const auto text = try_read_file(file, limit);
  if (!text) throw cannot_read(file, errno);
  if (text->size() > limit) throw too_large();
  if (text->empty()) throw InputError("{} is damaged: it is empty", name);
  try {
    return Json::parse(*text);
  } catch (const Json::exception& error) {
    const std::string_view reason = error.what();
    // The parser's text starts with its own error number, in brackets.
    throw InputError("{} is damaged, or not saved as UTF-8: {}", name,
                     printable(reason.substr(reason.find(' ') + 1), 200));
  }
}

void check_format(const Json& document, const fs::path& file) {
  const std::string name = printable(file.string());
  const auto format = document.find("format");
  if (format == document.end() || !format->is_number() || *format < 1) {
    throw InputError("{} is not a result of stressrig: it has no valid 'format' key", name);
  }
  if (*format > kRecordFormat) {
    throw InputError("{} has format {}, and this stressrig reads up to {}; use a newer one", name,
                     format->dump(), kRecordFormat);
  }
}

}  // namespace stressrig
