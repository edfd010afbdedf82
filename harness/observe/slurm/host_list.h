#pragma once

#include <string>
#include <vector>

namespace stressrig {

/// Expands a list such as `a,node[01-04,7],rack[1-2]n[1-8]`, in order. Throws InputError.
std::vector<std::string> expand_host_list(std::string_view list);

/// Reads a file with one host list per line, and removes duplicates. As in MPI host files, `#`
/// starts a comment, and `slots=4` or `:4` may follow a host. Throws InputError.
std::vector<std::string> read_host_file(const std::string& path);

}  // namespace stressrig
