// Text in an SVG file.
#pragma once

#include <string>
#include <string_view>

namespace dwell {

// For an element's content. No text of a recording's or a user's goes into an attribute or a
// script.
std::string xml_text(std::string_view raw_text);

}  // namespace dwell
