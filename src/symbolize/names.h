// From the names that linkers see to the names that programmers wrote.
#pragma once

#include <string>
#include <string_view>

namespace dwell {

// Without what a compiler adds to the copies and pieces of a function: .cold, .isra.0, .llvm.123.
std::string_view without_clone_suffix(std::string_view symbol);

bool is_mangled(std::string_view symbol);

// Demangled, and without version, clone suffix, parameters, return type, ABI tag or Rust hash.
std::string bare_name(std::string_view symbol);

}  // namespace dwell
