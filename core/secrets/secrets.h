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
/// Detectors read the job's text unchanged. Secrets are hidden only when that text is stored or
/// quoted in a message, so stressrig's own wording is never altered.
class Secrets {
 public:
  static constexpr std::string_view kMark = "[hidden]";

  /// `variable` names an environment variable that holds exactly this value, if there is one.
  void add(std::string_view value, const std::string& variable = "");
  void learn_variable(const std::string& name, const std::string& value);
  /// `block` holds NUL-terminated `NAME=VALUE` entries, as in /proc/PID/environ.
  void learn_environment(std::string_view block);
  /// Adds the secrets that `find_secrets` finds. Arguments may be separated by NULs or spaces, or
  /// be a JSON list.
  void learn_command(std::string_view line);
  void learn_words(const std::vector<std::string>& words);
  /// Adds any secret whose form spans the point where a long line was split into `first` and
  /// `second`.
  void learn_across(std::string_view first, std::string_view second);

  /// The secrets added since the last call.
  std::vector<std::string> take_new() { return std::exchange(new_, {}); }

  /// Hides known secrets, fragments of them in truncated text, and secrets that are recognisable by
  /// their form. It is idempotent.
  void hide(std::string& text) const;

  /// Replaces each known secret with `${NAME}`, so that a plan can be rerun wherever NAME is set.
  std::string refer_to(std::string_view text) const;

 private:
  void hide_in_plain_text(std::string& text) const;
  /// Indexed by a hash of kMinSecretLength consecutive bytes of a secret.
  using Filter = std::bitset<size_t{1} << 16>;
  using Known = std::map<std::string, std::string, std::less<>>;

  /// The known secrets that start with the first kMinSecretLength bytes of `text`.
  std::vector<const Known::value_type*> starting_like(std::string_view text) const;
  /// The longest prefix of `text` that is the tail of a known secret. Empty if there is none.
  std::string_view leading_piece(std::string_view text) const;

  /// Maps each secret to the variable name that refer_to uses for it.
  Known known_;
  /// In the order in which they were added.
  std::vector<std::string> order_;
  std::vector<std::string> new_;
  // These filters rule out nearly every position in a text, however many secrets are known.
  Filter starts_;
  Filter pieces_;
  int nameless_ = 0;
};

/// The secrets known to this process, initialised from its environment.
Secrets& secrets();

/// `text` with this process's secrets hidden. Truncate a text after this call, never before.
std::string hidden(std::string_view text);

/// Hides only the secrets that are recognisable by their form. Use it for text that contains
/// stressrig's own words, because a known password may equal any of them.
std::string hidden_by_form(std::string_view text);

}  // namespace stressrig
