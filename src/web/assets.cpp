#include "web/assets.h"

#include "base/embedded.h"

DWELL_EMBEDDED(app_html)
DWELL_EMBEDDED(app_js)
DWELL_EMBEDDED(app_css)
DWELL_EMBEDDED(fleet_js)
DWELL_EMBEDDED(fleet_css)

namespace dwell {

std::optional<WebAsset> find_asset(Application application, std::string_view name) {
  const bool fleet = application == Application::fleet;
  if (name.empty() || name == "index.html") {
    return WebAsset{"text/html; charset=utf-8", embedded_app_html()};
  }
  if (name == "app.js") {
    return WebAsset{"text/javascript; charset=utf-8",
                    fleet ? embedded_fleet_js() : embedded_app_js()};
  }
  if (name == "app.css") {
    return WebAsset{"text/css; charset=utf-8", fleet ? embedded_fleet_css() : embedded_app_css()};
  }
  return std::nullopt;
}

}  // namespace dwell
