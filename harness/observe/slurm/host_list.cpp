#include "harness/observe/slurm/host_list.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "core/error.h"
#include "core/files.h"
#include "core/text.h"
#include "core/units.h"

namespace stressrig {
namespace {

constexpr size_t kMaxHosts = 65536;

void check_count(size_t count) {
  if (count > kMaxHosts) throw InputError("the list expands to more than {} hosts", kMaxHosts);
}

/// Expands text such as `01-04,7`. Each number is zero-padded to the width of its range's start.
std::vector<std::string> expand_ranges(std::string_view ranges) {
  const auto is_number = [](const std::string& text) {
    return !text.empty() && text.size() < 10 &&
           text.find_first_not_of("0123456789") == std::string::npos;
  };
  std::vector<std::string> numbers;
  for (const std::string& range : split(ranges, ',')) {
    const std::vector<std::string> ends = split(trim(range), '-');
    if (ends.size() > 2 || !std::ranges::all_of(ends, is_number) ||
        std::stoi(ends.front()) > std::stoi(ends.back())) {
      throw InputError("'{}' is neither a number nor a rising range such as 01-04",
                       printable(range, 40));
    }
    for (int number = std::stoi(ends.front()); number <= std::stoi(ends.back()); ++number) {
      numbers.push_back(fmt::format("{:0{}}", number, ends.front().size()));
      check_count(numbers.size());
    }
  }
  return numbers;
}

std::vector<std::string> expand_name(std::string_view name) {
  const size_t open = name.find('[');
  const size_t close = name.find(']');
  if (open == std::string_view::npos && close == std::string_view::npos) return {std::string(name)};
  if (close == std::string_view::npos || close < open) {
    throw InputError("the brackets in '{}' do not match", printable(name, 60));
  }
  const std::vector<std::string> tails = expand_name(name.substr(close + 1));
  std::vector<std::string> names;
  for (const std::string& number : expand_ranges(name.substr(open + 1, close - open - 1))) {
    for (const std::string& tail : tails) {
      names.push_back(fmt::format("{}{}{}", name.substr(0, open), number, tail));
    }
    check_count(names.size());
  }
  return names;
}

/// ssh would parse a name that starts with a hyphen as an option.
void check_host(const std::string& host) {
  const auto fits = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("._-@:%").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (host.starts_with('-') || !std::ranges::all_of(host, fits)) {
    throw InputError("'{}' is not a valid host name", printable(host, 60));
  }
  if (std::ranges::count(host, ':') == 1) {
    throw InputError("'{}' is not a valid host name; set the port in your ssh configuration", host);
  }
}

/// MPICH and Horovod write `n0:8` for eight slots. An IPv6 address has more colons.
std::string without_slot_counts(const std::string& word) {
  static const RE2 slots(R"(^([^:]*):\d+$)");
  std::vector<std::string> hosts = split(word, ',');
  for (std::string& host : hosts) RE2::Replace(&host, slots, R"(\1)");
  return join(hosts, ",");
}

}  // namespace

std::vector<std::string> expand_host_list(std::string_view list) {
  std::vector<std::string> names(1);
  for (bool bracketed = false; const char c : list) {
    bracketed = c == '[' || (bracketed && c != ']');
    if (!bracketed && (c == ',' || std::isspace(static_cast<unsigned char>(c)) != 0)) {
      names.emplace_back();
    } else {
      names.back() += c;
    }
  }
  std::erase(names, "");
  std::vector<std::string> hosts;
  for (const std::string& name : names) {
    std::ranges::copy(expand_name(name), std::back_inserter(hosts));
    check_count(hosts.size());
  }
  std::ranges::for_each(hosts, check_host);
  return hosts;
}

std::vector<std::string> read_host_file(const std::string& path) {
  const auto bytes = try_read_file(path, size_t{16} << 20);
  if (!bytes) throw InputError("cannot read {}: {}", printable(path), std::strerror(errno));
  // Host names are ASCII, so removing NUL bytes and the byte order mark also decodes UTF-16.
  std::string text = *bytes;
  std::erase(text, '\0');
  text.erase(0, text.find_first_not_of("\xef\xbb\xbf\xff\xfe"));
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');

  std::vector<std::string> hosts;
  std::set<std::string> seen;
  for (int number = 1; const std::string& line : split(text, '\n')) {
    std::istringstream words(line.substr(0, line.find('#')));
    std::string list;
    for (std::string word; words >> word;) {
      if (word.find('=') != std::string::npos) continue;
      list += without_slot_counts(word) + " ";
    }
    try {
      std::ranges::copy_if(expand_host_list(list), std::back_inserter(hosts),
                           [&](const std::string& host) { return seen.insert(host).second; });
    } catch (const InputError& error) {
      throw InputError("{}:{}: {}", printable(path), number, error.what());
    }
    ++number;
  }
  return hosts;
}

}  // namespace stressrig
