#include "core/secrets/names.h"

#include <string>

#include "core/text.h"

namespace stressrig {
namespace {

enum class CharacterKind : uint8_t { other, lower, upper, digit };

CharacterKind kind_of(char c) {
  if (c >= 'a' && c <= 'z') return CharacterKind::lower;
  if (c >= 'A' && c <= 'Z') return CharacterKind::upper;
  return c >= '0' && c <= '9' ? CharacterKind::digit : CharacterKind::other;
}

/// "--hub.accessToken2" gives "_hub_access_token".
std::string snake_case(std::string_view name) {
  std::string words = name.starts_with('-') ? "_" : "";
  CharacterKind before = CharacterKind::other;
  for (const char c : name) {
    const CharacterKind kind =
        kind_of(c) == CharacterKind::digit ? CharacterKind::other : kind_of(c);
    const bool starts_word = before == CharacterKind::other ||
                             (before == CharacterKind::lower && kind == CharacterKind::upper);
    before = kind;
    if (kind == CharacterKind::other) continue;
    if (starts_word && !words.empty() && words != "_") words += '_';
    words += c;
  }
  return lower(words);
}

/// Whether a run of letters and digits looks random: it switches between letters and digits, or
/// from lower to upper case, more often than ordinary names do.
bool is_random_run(std::string_view run) {
  size_t digit_changes = 0;
  size_t case_changes = 0;
  for (size_t i = 1; i < run.size(); ++i) {
    const CharacterKind before = kind_of(run[i - 1]);
    const CharacterKind kind = kind_of(run[i]);
    if ((before == CharacterKind::digit) != (kind == CharacterKind::digit)) ++digit_changes;
    if (before == CharacterKind::lower && kind == CharacterKind::upper) ++case_changes;
  }
  return (run.size() >= 8 && digit_changes >= 2) || (run.size() >= 16 && digit_changes >= 1) ||
         (case_changes >= 2 && case_changes * 4 >= run.size() && run.size() >= kMinSecretLength);
}

bool looks_random(std::string_view value) {
  // Many services use this prefix for secret keys.
  if (value.starts_with("sk-")) return true;
  size_t start = 0;
  for (size_t end = 0; end <= value.size(); ++end) {
    if (end < value.size() && kind_of(value[end]) != CharacterKind::other) continue;
    if (is_random_run(value.substr(start, end - start))) return true;
    start = end + 1;
  }
  return false;
}

struct NameRule {
  NameRule(const std::string& words, Sensitivity as_key, Sensitivity as_variable)
      : pattern("(?:^|_)(?:" + words + ")(?:_|$)", secret_pattern_options()),
        in_lower_case(as_key),
        in_capitals(as_variable) {}

  RE2 pattern;
  Sensitivity in_lower_case;
  /// For upper-case names, which are usually environment variables. Programs take credentials from
  /// the environment, and most other keys from flags and files.
  Sensitivity in_capitals;
};

}  // namespace

RE2::Options secret_pattern_options() {
  RE2::Options options(RE2::Latin1);
  options.set_case_sensitive(false);
  return options;
}

Sensitivity sensitivity_of(std::string_view name) {
  using enum Sensitivity;
  // The patterns apply to the name in snake case. The first matching rule decides.
  static const NameRule kRules[] = {
      // Names for a secret's location or other metadata, such as `token_file`.
      {"(file|path|dir|sock|ur[il]|name|type|length|count|size|limit|budget|method|mode|provider|"
       "version|algorithm|user(name)?|email|host|error|exception|warning)$|^(old)?pwd$",
       never, never},
      {"[a-z]*(secret|passw(or)?d|passphrase|sshpass|credentials?|jwt|authorization)|"
       "(amz|goog)_signature|"
       "[a-z]*(api|access|private|license|account|secret|encryption|signing|master|subscription|"
       "client|auth|admin|wandb|openai|anthropic|hf)_?keys?",
       always, always},
      // Tokenizer tokens, training passes and lookup keys, such as `eos_token` or `sort_key`.
      {"(bos|eos|eo[dt]|pad|unk|sep|cls|mask|stop|start|end|special|per|max|min|num|next|image|"
       "video|audio|forward|backward)_(tokens?|pass)|token_ids?|"
       "(sort|cache|primary|foreign|partition|group|index|public|label|text|json|input|output|"
       "target|prompt|answer|content|column|metric|monitor|data|dataset|image|object)_key",
       never, never},
      {"[a-z]*token(_value|_string)?$|[a-z]*_(pwd?|pass|pat|auth|creds)|cookie$", always, always},
      {"[a-z]*token|[a-z]+_key$|auth|creds|secrets", if_random, always},
      {"[a-z]*(tokens|pass|pwd?)|(pat|key|sig|signature)$", if_random, if_random},
  };
  const std::string words = snake_case(name);
  for (const NameRule& rule : kRules) {
    if (!RE2::PartialMatch(words, rule.pattern)) continue;
    return upper(name) == name ? rule.in_capitals : rule.in_lower_case;
  }
  return never;
}

bool is_secret(Sensitivity sensitivity, std::string_view value) {
  static const RE2 kStandIn(
      R"((?s).*\$\{\w+\}.*|\$[({].*|(?-i:\$[A-Z_]+)|<.*>|\[\w+\]|\{[\w.]*\}|\*+|)"
      R"(-?\d+\.\d+(e[-+]?\d+)?[a-z%/]*|(en|dis)abled|undefined)",
      secret_pattern_options());
  static const RE2 kPath(R"((~|\.\.?|/[\w.-]+)/[\w./-]+)", secret_pattern_options());
  if (sensitivity == Sensitivity::never || value.size() < kMinSecretLength) return false;
  const re2::StringPiece text(value.data(), value.size());
  if (RE2::FullMatch(text, kStandIn)) return false;
  // Base64 contains slashes too, so a value that resembles a path is a secret if it looks random.
  return (sensitivity == Sensitivity::always && !RE2::FullMatch(text, kPath)) ||
         looks_random(value);
}

}  // namespace stressrig
