// Shows a URL in the user's browser.
#pragma once

#include <string>

namespace dwell {

// Starts $BROWSER, or on a desktop xdg-open, and does not wait for it. False if there is neither.
bool open_in_browser(const std::string& url);

}  // namespace dwell
