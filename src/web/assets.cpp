#include "web/assets.h"

namespace dwell {

std::optional<WebAsset> find_asset(std::string_view name) {
  if (name != "index.html") return std::nullopt;
  return WebAsset{"text/html; charset=utf-8",
                  "<!doctype html><title>dwell</title><a href=api/routes>The API</a>"};
}

}  // namespace dwell
