#include "web/report_page.h"

#include <fmt/core.h>

#include "base/embedded.h"
#include "web/overview_json.h"
#include "web/stacks_json.h"

DWELL_EMBEDDED(report_js)
DWELL_EMBEDDED(report_css)

namespace dwell {
namespace {

// A few megabytes, which bug trackers accept.
constexpr std::size_t kMostSavedRows = 50'000;

// In JSON a "<" can only be within a string, and without one nothing can end the element.
std::string inert(std::string_view json) {
  std::string text;
  for (const char byte : json) {
    if (byte == '<') {
      text += "\\u003c";
    } else {
      text += byte;
    }
  }
  return text;
}

}  // namespace

std::string report_page(const Recording& recording, const Selection& selection,
                        const std::string& filters) {
  JsonWriter json;
  json.begin_object().field("filters", filters).key("answers").begin_object();
  json.key("recording").verbatim(recording_json(recording, nullptr));
  json.key("threads").verbatim(threads_json(recording));
  json.key("activity").verbatim(activity_json(recording, selection));
  json.key("summary").verbatim(summary_json(recording, selection));
  const Profile profile(recording, Detail::function, /*find_idle=*/true);
  json.key("stacks").verbatim(
      stacks_json(profile, {.by_thread = true, .most_rows = kMostSavedRows}));
  // esbuild escapes whatever would end a script or a style sheet.
  return fmt::format(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:">
<meta name="viewport" content="width=device-width">
<title>dwell</title>
<style>{}</style>
<body>
<noscript>This report needs JavaScript.</noscript>
<script type="application/json" id="saved">{}</script>
<script>{}</script>
</html>
)",
                     embedded_report_css(), inert(json.end_object().end_object().take()),
                     embedded_report_js());
}

}  // namespace dwell
