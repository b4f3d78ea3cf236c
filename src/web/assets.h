// The files of the browser application, which are linked into the program.
#pragma once

#include <optional>
#include <string_view>

namespace dwell {

enum class Application : bool { recording, fleet };

struct WebAsset {
  std::string_view content_type;
  std::string_view bytes;
};

// `name` is what follows the page's own URL, such as "app.js", and empty for the page itself.
// So the page names its files and the API by relative URLs. Its policy (web/guard.cpp) allows no
// inline script.
std::optional<WebAsset> find_asset(Application application, std::string_view name);

}  // namespace dwell
