// The files of the browser application, which are linked into the program.
#pragma once

#include <optional>
#include <string_view>

namespace dwell {

struct WebAsset {
  std::string_view content_type;
  std::string_view bytes;
};

// `name` is what follows the token in the URL, such as "app.js"; the page itself is "index.html".
// So the page names its files and the API by relative URLs. Its policy (web/guard.cpp) allows no
// inline script.
std::optional<WebAsset> find_asset(std::string_view name);

}  // namespace dwell
