#pragma once

// The commands and flags as plain data, and the documentation and completions generated from them.

#include <string>
#include <vector>

namespace stressrig {

struct Usage {
  struct Option {
    /// "--out", or "SCENARIO" for a positional argument.
    std::string name;
    /// The value's placeholder: "DIR", or "a|b" for a choice. Empty if the flag takes no value.
    std::string value;
    std::string help;
    bool required = false;
    bool repeats = false;

    bool positional() const { return !name.starts_with('-'); }
  };

  std::string name;
  std::string summary;
  /// Examples and notes, already laid out.
  std::string footer;
  std::vector<Option> options;
  std::vector<Usage> commands;
};

/// The man page, in roff.
std::string man_page(const Usage& program);

/// Every command, flag, scenario key and detector, in Markdown.
std::string reference_page(const Usage& program);

/// Completions for the last of `words`, one per line. ":files" asks the shell to complete file
/// names. `words` are the arguments after the program name, up to the cursor.
std::string completions(const Usage& program, std::vector<std::string> words);

}  // namespace stressrig
