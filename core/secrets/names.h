#pragma once

// Whether a value is a secret, judged by the name that it goes under and by its own looks.

#include <re2/re2.h>

#include <cstdint>
#include <string_view>

namespace stressrig {

/// Hiding a shorter one would spoil ordinary text.
inline constexpr size_t kMinSecretLength = 6;
inline constexpr size_t kMaxSecretLength = 16384;

/// A name that `sensitivity_of` takes for a secret's has a match of this in it.
inline constexpr const char* kSecretNameParts =
    "token|secret|pass|pw|pat\\b|cred|jwt|auth|key|sig\\b|signature|cookie";

/// When a value in some place is a secret. From the weakest to the strongest.
enum class Sensitivity : uint8_t { never, if_random, always };

/// Of a variable, flag, key or header: `HF_TOKEN` is `always`, `--model-key` is `if_random`, and
/// `--eos-token` is `never`.
Sensitivity sensitivity_of(std::string_view name);

/// False also for what only stands for a secret, such as `${TOKEN}` or the path of a key file.
bool is_secret(Sensitivity sensitivity, std::string_view value);

/// Any bytes, in either case.
RE2::Options secret_pattern_options();

}  // namespace stressrig
