#pragma once

// Decides whether a value is a secret, from its name and from how random it looks.

#include <re2/re2.h>

#include <cstdint>
#include <string_view>

namespace stressrig {

/// Hiding shorter values would corrupt ordinary text.
inline constexpr size_t kMinSecretLength = 6;
inline constexpr size_t kMaxSecretLength = 16384;

/// Every name that `sensitivity_of` considers sensitive contains a match of this pattern.
inline constexpr const char* kSecretNameParts =
    "token|secret|pass|pw|pat\\b|cred|jwt|auth|key|sig\\b|signature|cookie";

/// The condition under which a value counts as a secret, from least to most sensitive.
enum class Sensitivity : uint8_t { never, if_random, always };

/// Classifies the name of a variable, flag, key or header: `HF_TOKEN` is `always`, `--model-key` is
/// `if_random`, and `--eos-token` is `never`.
Sensitivity sensitivity_of(std::string_view name);

/// False for placeholders and references, such as `${TOKEN}` or the path of a key file.
bool is_secret(Sensitivity sensitivity, std::string_view value);

/// Case-insensitive Latin-1, so that patterns work on arbitrary bytes.
RE2::Options secret_pattern_options();

}  // namespace stressrig
