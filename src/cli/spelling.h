// Help for a mistyped word.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dwell {

// The candidate that `word` is a slip or the beginning of, if there is one.
std::optional<std::string> nearest(std::string_view word,
                                   const std::vector<std::string>& candidates);

// "a, b or c".
std::string alternatives(const std::vector<std::string>& words);

}  // namespace dwell
