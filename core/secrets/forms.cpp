#include "core/secrets/forms.h"

#include <re2/set.h>

#include <algorithm>
#include <array>
#include <deque>
#include <string>

#include "core/secrets/names.h"
#include "core/text.h"

namespace stressrig {
namespace {

using namespace std::string_view_literals;

/// Includes group 0, the whole match.
constexpr size_t kMaxGroups = 5;

/// One match of a form's pattern.
struct FormMatch {
  std::string_view text;
  /// Capture groups start at index 1. A group that did not participate in the match is empty.
  std::array<std::string_view, kMaxGroups> groups;
  std::vector<std::string_view>* found;

  std::string_view before(std::string_view part) const {
    return text.substr(0, static_cast<size_t>(part.data() - text.data()));
  }
  /// The text from the start of `part`, up to kMaxSecretLength bytes.
  std::string_view from(std::string_view part) const {
    return text.substr(before(part).size(), kMaxSecretLength);
  }
  void offer(Sensitivity sensitivity, std::string_view value) const {
    if (is_secret(sensitivity, value)) found->push_back(value);
  }
};

/// The part of `text` that `pattern` matches at its start. Empty if there is none.
std::string_view leading(const RE2& pattern, std::string_view text) {
  re2::StringPiece rest(text.data(), text.size());
  return text.substr(0, RE2::Consume(&rest, pattern) ? text.size() - rest.size() : 0);
}

/// An unquoted value. It ends at the end of the shell word, the query parameter or the list item.
std::string_view bare_value(std::string_view text) {
  static const RE2 kWord(R"([^\s\x00"'`;&<({\[:=][^\s\x00"'`;&]*)", secret_pattern_options());
  static const RE2 kUpToNextItem(R"(.*?,[\w.-]+[=:])", secret_pattern_options());
  std::string_view value = leading(kWord, text);
  if (const auto items = leading(kUpToNextItem, value); !items.empty()) {
    value = items.substr(0, items.rfind(','));
  }
  return value.substr(0, value.find_last_not_of(",.:)]}>\\") + 1);
}

/// `text` starts after the opening `quote`. Inside another string, `quote` includes the backslashes
/// that escape it.
std::string_view quoted_value(std::string_view text, std::string_view quote) {
  text = text.substr(0, text.find_first_of("\n\0"sv));
  size_t end = text.find(quote);
  while (end != std::string_view::npos && end > 0 && text[end - 1] == '\\') {
    end = text.find(quote, end + 1);
  }
  // A space, comma or bracket right after the quote means that the quote closed a string, as in
  // `"token: " + token`.
  return text.find_first_of(" ,)") == 0 ? text.substr(0, 0) : text.substr(0, end);
}

std::string_view rest_of_word(std::string_view text) {
  return text.substr(0, text.find('\0'));
}

/// Whether `name` and the start of `text` are words of a sentence, as in "Invalid token: expired".
bool is_prose(std::string_view before, std::string_view name, std::string_view text) {
  static const RE2 kWord(R"((?-i)[A-Z]?[a-z]{1,15}[.,:]?( [a-z]|[ "']|$))",
                         secret_pattern_options());
  const std::string_view word = leading(kWord, text);
  if (word.empty() || name.find_first_of("-_.") != std::string_view::npos) return false;
  const char last = before.size() > 1 && before.ends_with(' ') ? before[before.size() - 2] : ' ';
  return (last >= 'a' && last <= 'z') || word.find(' ') < word.size() - 1;
}

/// Whether `text` starts with a code expression, as in a traceback's `token=get_token()`.
bool is_code(std::string_view text) {
  static const RE2 kExpression(
      R"((?-i)[A-Za-z_][\w.]*[(\[]|(self|args|config|cfg|settings)\.\w|[a-z_.]*(token|key|secret|password)[,)])",
      secret_pattern_options());
  return !leading(kExpression, text).empty();
}

/// Whether a new argument starts right after `before`. The script of `sh -c` does not count.
bool starts_argument(std::string_view before) {
  if (!before.ends_with('\0')) return false;
  before.remove_suffix(1);
  const std::string_view previous = before.substr(before.rfind('\0') + 1);
  return !previous.starts_with('-') || previous.starts_with("--") || !previous.ends_with('c');
}

/// Whether `value` is a placeholder in a usage message, as in `--api-key API_KEY`.
bool is_metavariable(std::string_view flag, std::string_view value) {
  std::string name = upper(flag.substr(std::min(flag.find_first_not_of('-'), flag.size())));
  std::ranges::replace(name, '-', '_');
  return value == name;
}

Sensitivity sensitivity_at(std::string_view before, std::string_view name, char sign) {
  const Sensitivity own = sensitivity_of(name);
  // In a URL query, short names such as `?key=` and `&sig=` are known to hold secrets.
  if (own == Sensitivity::if_random && (before.ends_with('?') || before.ends_with('&'))) {
    return Sensitivity::always;
  }
  if (sign != 0 || name.starts_with('-')) return own;
  // The next word is a secret in `set aws_secret_access_key X`, but not in "token expired".
  return own == Sensitivity::always ? Sensitivity::if_random : Sensitivity::never;
}

/// The groups are: the name; `=` or `:`; any other separator; and the start of the value.
void read_named(const FormMatch& match) {
  static const RE2 kQuote(R"(b?\\*["'])", secret_pattern_options());
  static const RE2 kScheme(R"((basic|bearer|token|api-?key|negotiate|oauth) +)",
                           secret_pattern_options());
  const std::string_view name = match.groups[1];
  const char sign = match.groups[2].empty() ? '\0' : match.groups[2][0];
  const std::string_view before = match.before(name);
  const Sensitivity sensitivity = sensitivity_at(before, name, sign);
  std::string_view rest = match.from(match.groups[4]);
  if (sensitivity == Sensitivity::never || (sign == 0 && rest.starts_with('-'))) return;

  const bool is_own_argument = match.groups[3].ends_with('\0');
  if (is_own_argument || (sign == '=' && starts_argument(before))) {
    match.offer(sensitivity, rest_of_word(rest));
  }
  std::string_view quote = leading(kQuote, rest);
  rest.remove_prefix(quote.size());
  if (quote.starts_with('b')) quote.remove_prefix(1);
  const size_t scheme = leading(kScheme, rest).size();
  rest.remove_prefix(scheme);
  if (!quote.empty()) {
    if (sign != 0 || !rest.starts_with('-')) match.offer(sensitivity, quoted_value(rest, quote));
    return;
  }
  const std::string_view value = bare_value(rest);
  const bool is_text = sign == 0 ? is_metavariable(name, value)
                                 : is_code(rest) || name.ends_with(value) ||
                                       (sign == ':' && scheme == 0 && is_prose(before, name, rest));
  if (!is_text) match.offer(sensitivity, value);
}

/// The one group is the word after `Bearer`.
void read_bearer(const FormMatch& match) {
  static const RE2 kAboutIt(
      "authentication|authorization|credentials?|header|scheme|tokens?|realm=",
      secret_pattern_options());
  const std::string_view value = bare_value(match.groups[1]);
  if (leading(kAboutIt, value) != value) match.offer(Sensitivity::always, value);
}

/// The groups are the scheme, the user, the password and the `@` of a URL.
void read_address(const FormMatch& match) {
  static const RE2 kPort(R"(\d{1,5}[/?,])", secret_pattern_options());
  const std::string_view user = match.groups[2];
  const std::string_view password = match.groups[3];
  // Skip an `@` that is in the URL's path, or before a container image's digest.
  if (!leading(kPort, password).empty() || match.from(match.groups[4]).starts_with("@sha256:")) {
    return;
  }
  // Git hosts accept a token as the user name, with no password or a fixed one.
  const bool stands_alone = password.empty() || password == "x-oauth-basic";
  const bool may_be_token = stands_alone && lower(match.groups[1]).starts_with("http");
  match.offer(may_be_token ? Sensitivity::always : Sensitivity::if_random, user);
  if (!stands_alone) match.offer(Sensitivity::always, password);
}

/// Reads curl's `-u user:password`. The groups are the flag with its separator, the opening quote,
/// the user and the colon.
void read_user_flag(const FormMatch& match) {
  static const RE2 kNumbers(R"(\d+:\d+\b)", secret_pattern_options());
  const std::string_view user = match.groups[3];
  const std::string_view rest = match.from(match.groups[4]).substr(1);
  const std::string_view password = !match.groups[2].empty() ? quoted_value(rest, match.groups[2])
                                    : match.groups[1].ends_with('\0') ? rest_of_word(rest)
                                                                      : bare_value(rest);
  // Other programs use these flags for `user:group`, a URL or a remote path.
  if (password == user || password.starts_with('/') ||
      !leading(kNumbers, match.from(user)).empty()) {
    return;
  }
  match.offer(password.empty() ? Sensitivity::always : Sensitivity::if_random, user);
  match.offer(Sensitivity::always, password);
}

/// The one group is a header's `NAME=VALUE; NAME=VALUE`.
void read_cookies(const FormMatch& match) {
  std::string_view rest = match.groups[1];
  match.offer(Sensitivity::always, rest);
  for (size_t sign = rest.find('='); sign != std::string_view::npos; sign = rest.find('=')) {
    const std::string_view value = bare_value(rest.substr(sign + 1));
    match.offer(Sensitivity::if_random, value);
    rest.remove_prefix(sign + 1 + value.size());
  }
}

/// The one group is the value.
template <Sensitivity kSensitivity>
void read_value(const FormMatch& match) {
  match.offer(kSensitivity, match.groups[1]);
}

/// The pattern of NAME=X, "NAME": "X", NAME: X, NAME ... X, --NAME X and ["--NAME", "X"], for
/// `read_named`.
std::string named(const std::string& end_of_name, const std::string& start_of_value) {
  return R"(([\w.-]*)" + end_of_name +
         R"()(?:(?:\\*["']\]?)? *(=|:|%3D)[ \t]*|(\\*["']?, ?| is | \.{3,} +|[ \t]+|\x00))()" +
         start_of_value + ")";
}

class Forms {
 public:
  Forms() : any_(secret_pattern_options(), RE2::UNANCHORED) {
    constexpr auto kAlways = read_value<Sensitivity::always>;
    constexpr auto kIfRandom = read_value<Sensitivity::if_random>;
    // Training logs print token counts on every line. So an all-digit value is considered only if
    // its name ends in a word such as `token` or `password`.
    add(named(std::string("(?:") + kSecretNameParts + R"()[\w.-]*)", R"([\d.,]*[^\s\x00\d.,])"),
        read_named);
    add(named("(?:token|secret|passw(?:or)?d|pass|pwd?|key)", R"(\d{6})"), read_named);
    add(R"(\b(?:api|access|secret) key(?: provided)?: *([\w+/=-]{6,}))", kAlways);
    add(R"(<\w*(?:password|secret|token|api_?key)>([^\s<]+)</)", kAlways);
    add(R"(\bbearer +([\w.~+/=|:-]{6,}))", read_bearer);
    add(R"(\bbasic +([\w+/=-]{8,}))", kIfRandom);
    add(R"(\bcookie: *([^\s\x00"'=]+=[^\n\x00"']+))", read_cookies);
    add(R"((\w+)://([^\s\x00"'/:@?\[]*)(?::([^\s\x00"'@]*(?:@[^\s\x00"'@/,]*)*))?(@))",
        read_address);
    // A proxy's or a database's address without a scheme; ODBC's connection string.
    add(R"(\w:([^\s\x00"'@/:]{6,})@\w)", kIfRandom);
    add(R"(;pwd=([^\s\x00"';]+))", kAlways);
    add(R"((?:^|[\s\x00"'\[])((?:-u|--(?:proxy-)?user|--auth)(?:=|\\*["']?, ?|[ \t]*|\x00))(\\*["'])?([\w.@+-]*)(:))",
        read_user_flag);
    // Programs that take a password in `-p`, a flag whose name does not suggest a secret.
    add(R"(\b(?:(?:sshpass|(?:docker|podman)[ \x00]login[^\n]*?)[ \x00]-p[ \x00]|mysql[^\n]*?[ \x00]-p)["']?([^\s\x00"']+))",
        kAlways);
    add(R"(\blogin[ \x00]([\w-]{6,})(?:[\s\x00"';]|$))", kIfRandom);
    // Tokens whose prefix identifies the issuer: Hugging Face, OpenAI, GitHub, GitLab, Slack, AWS
    // and Google. The last alternative is a JWT.
    add(R"((?-i)\b((?:hf_[A-Za-z0-9]{20}|sk-[\w-]{20}|gh[opsur]_\w{20}|github_pat_|glpat-|xox[abprs]-|A[KS]IA[A-Z0-9]{16}|AIza[\w-]{20}|eyJ[\w-]+\.[\w-]+\.)[\w-]*))",
        kIfRandom);
    add(R"((?:hooks\.slack\.com/services|discord\.com/api/webhooks)/([\w/-]+))", kAlways);
    any_.Compile();
  }

  std::vector<std::string_view> find(std::string_view text) const {
    std::vector<std::string_view> found;
    std::vector<int> present;
    if (!any_.Match({text.data(), text.size()}, &present)) return found;
    std::ranges::sort(present);
    for (const int index : present) read_all(forms_[static_cast<size_t>(index)], text, found);
    return found;
  }

 private:
  struct Form {
    Form(const std::string& regex, void (*reader)(const FormMatch&))
        : pattern(regex, secret_pattern_options()), read(reader) {}

    RE2 pattern;
    void (*read)(const FormMatch&);
  };

  void add(const std::string& pattern, void (*read)(const FormMatch&)) {
    forms_.emplace_back(pattern, read);
    any_.Add(pattern, nullptr);
  }

  static void read_all(const Form& form, std::string_view text,
                       std::vector<std::string_view>& found) {
    FormMatch match{.text = text, .found = &found};
    std::array<re2::StringPiece, kMaxGroups> groups;
    const int last = form.pattern.NumberOfCapturingGroups();
    for (size_t at = 0; form.pattern.Match({text.data(), text.size()}, at, text.size(),
                                           RE2::UNANCHORED, groups.data(), last + 1);) {
      std::ranges::transform(groups, match.groups.begin(), [](const re2::StringPiece& group) {
        return std::string_view(group.data(), group.size());
      });
      form.read(match);
      // The last group may hold the next match, as in `--use-token --api-key X`.
      at = std::max(at + 1, match.before(match.groups.at(static_cast<size_t>(last))).size());
    }
  }

  std::deque<Form> forms_;
  RE2::Set any_;
};

}  // namespace

std::vector<std::string_view> find_secrets(std::string_view text) {
  static const Forms kForms;
  return kForms.find(text);
}

}  // namespace stressrig
