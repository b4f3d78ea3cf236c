// A table by text, in which a view is looked up without being copied.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>

namespace dwell {

struct TextHash : std::hash<std::string_view> {
  using is_transparent = void;
};

template <class Value>
using ByText = std::unordered_map<std::string, Value, TextHash, std::equal_to<>>;

}  // namespace dwell
