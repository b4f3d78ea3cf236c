#include "upload/client.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/json_reader.h"
#include "base/text.h"
#include "upload/codec.h"
#include "upload/protocol.h"

namespace dwell::upload {

// Only a dwell server's word makes a refusal final: a proxy's may be a mistake in its settings.
void FleetClient::decline(const HttpResponse& response) const {
  constexpr int kLongestSeconds = 3600;
  const int status = response.status;
  const std::optional<int> seconds =
      response.headers.empty() ? std::nullopt : parse_integer<int>(response.headers[0].second);
  const Nanos retry_after = std::clamp(seconds.value_or(0), 0, kLongestSeconds) * kSecond;
  const std::optional<Json> json = Json::parse(response.body);
  if (!json || (*json)["error"].is_null()) {
    throw Declined(
        {status,
         fmt::format("{} does not answer as a dwell server (HTTP {})", url().text(), status),
         "the URL that dwell server printed"},
        false, retry_after);
  }
  throw Declined(
      {status, std::string((*json)["error"].text()), std::string((*json)["remedy"].text())},
      status == 413 || status == 422, retry_after);
}

bool FleetClient::send(std::string_view body, std::optional<Nanos> clock) const {
  // The server would hang up on it, and its reason might be lost.
  if (const std::size_t most = UploadLimits().body_bytes; body.size() > most) {
    throw Declined({413,
                    fmt::format("the upload takes {}, and a server accepts {}",
                                format_bytes(body.size()), format_bytes(most)),
                    "send a part of it, with --from and --to or --pid"},
                   true, 0);
  }
  HttpHeaders headers;
  if (clock) headers.emplace_back(kClockHeader, std::to_string(*clock));
  const HttpResponse response = http_.post(kUploadPath, body, headers);
  const std::optional<Json> receipt = Json::parse(response.body);
  if (response.status != 200 || !receipt || (*receipt)["upload"].is_null()) decline(response);
  return !(*receipt)["repeated"].truth();
}

std::string FleetClient::ask(const std::string& route, const FormFields& parameters) const {
  HttpResponse response = http_.post(kQuestionPath + route, form_encoded(parameters));
  if (response.status != 200) decline(response);
  return std::move(response.body);
}

}  // namespace dwell::upload
