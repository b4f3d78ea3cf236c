// Writes a text of a tracepoint's fields as JSON.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "base/json.h"

namespace dwell {

// Nearly all need no escapes, and a JsonWriter for each would be slow.
inline void append_json_string(std::string& out, std::string_view text) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (std::all_of(text.begin(), text.end(), is_plain)) {
    out.append(1, '"').append(text).append(1, '"');
    return;
  }
  out += JsonWriter().value(text).take();
  out.pop_back();  // The newline.
}

}  // namespace dwell
