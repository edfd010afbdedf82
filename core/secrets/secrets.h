#pragma once

#include <bitset>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace stressrig {

/// The tokens and passwords that this process has seen in variables and commands.
///
/// Detectors read the job's text as it was printed. Secrets are hidden where that text leaves: when
/// it is stored, or quoted in a message. So stressrig's own words are never touched.
class Secrets {
 public:
  static constexpr std::string_view kMark = "[hidden]";

  /// `variable` is one that holds exactly this value, if any does.
  void add(std::string_view value, const std::string& variable = "");
  void learn_variable(const std::string& name, const std::string& value);
  /// `NAME=VALUE`s with a NUL after each, as in /proc.
  void learn_environment(std::string_view block);
  /// Those that `find_secrets` finds. Words may be apart by NULs or spaces, or be a list in JSON.
  void learn_command(std::string_view line);
  void learn_words(const std::vector<std::string>& words);
  /// One whose form is lost because a long line was cut into `first` and `second`.
  void learn_across(std::string_view first, std::string_view second);

  /// Those that were added since the last call.
  std::vector<std::string> take_new() { return std::exchange(new_, {}); }

  /// Hides the known ones, their pieces where a text was cut, and any that its form gives away.
  /// Hiding a text twice changes nothing more.
  void hide(std::string& text) const;

  /// Puts `${NAME}` in the place of each, so that a plan runs again wherever that is set.
  std::string refer_to(std::string_view text) const;

 private:
  void hide_in_plain_text(std::string& text) const;
  /// By a hash of a secret's kMinSecretLength bytes from some offset.
  using Filter = std::bitset<size_t{1} << 16>;
  using Known = std::map<std::string, std::string, std::less<>>;

  /// Those that have the first kMinSecretLength bytes of `text` at their start.
  std::vector<const Known::value_type*> starting_like(std::string_view text) const;
  /// The start of `text`, if that is the end of a secret.
  std::string_view leading_piece(std::string_view text) const;

  /// Each with a variable that would give it.
  Known known_;
  /// In the order in which they were added.
  std::vector<std::string> order_;
  std::vector<std::string> new_;
  // These rule out nearly every place in a text, however many secrets are known.
  Filter starts_;
  Filter pieces_;
  int nameless_ = 0;
};

/// This process's own, which start with those of its environment.
Secrets& secrets();

/// `text` with this process's secrets hidden. Cut a text after this, and never before.
std::string hidden(std::string_view text);

/// Hides only what its form gives away. For a text with stressrig's own words in it, any of which
/// may be somebody's password.
std::string hidden_by_form(std::string_view text);

}  // namespace stressrig
