#include "render/xml.h"

#include "base/text.h"

namespace dwell {

std::string xml_text(std::string_view raw_text) {
  const std::string text = printable(raw_text);
  std::string result;
  for (std::string_view rest = text; !rest.empty(); rest.remove_prefix(1)) {
    if (rest.starts_with("\xef\xbf\xbe") || rest.starts_with("\xef\xbf\xbf")) {
      result += "\ufffd";  // These two are valid UTF-8, but XML forbids them.
      rest.remove_prefix(2);
      continue;
    }
    switch (rest.front()) {
      case '&': result += "&amp;"; break;
      case '<': result += "&lt;"; break;
      case '>': result += "&gt;"; break;
      default: result += rest.front();
    }
  }
  return result;
}

}  // namespace dwell
