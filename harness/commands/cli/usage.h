#pragma once

// The command line as plain data, and what is made from it beside --help.

#include <string>
#include <vector>

namespace stressrig {

struct Usage {
  struct Option {
    /// "--out", or "SCENARIO" for a positional argument.
    std::string name;
    /// What it takes: "DIR", or "a|b" for a choice. Empty for a flag.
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

/// What the last of `words` may become, one to a line; ":files" stands for the shell's file names.
/// `words` are those after the program's name, up to the cursor.
std::string completions(const Usage& program, std::vector<std::string> words);

}  // namespace stressrig
