#include "web/assets.h"

#include "base/embedded.h"

DWELL_EMBEDDED(app_html)
DWELL_EMBEDDED(app_js)
DWELL_EMBEDDED(app_css)

namespace dwell {

std::optional<WebAsset> find_asset(std::string_view name) {
  if (name == "index.html") return WebAsset{"text/html; charset=utf-8", embedded_app_html()};
  if (name == "app.js") return WebAsset{"text/javascript; charset=utf-8", embedded_app_js()};
  if (name == "app.css") return WebAsset{"text/css; charset=utf-8", embedded_app_css()};
  return std::nullopt;
}

}  // namespace dwell
