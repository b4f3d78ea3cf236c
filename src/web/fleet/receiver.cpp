#include "web/fleet/receiver.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "base/json.h"
#include "base/text.h"
#include "upload/protocol.h"

namespace dwell::fleet {
namespace {

// A smaller difference is more likely the network's delay than the clock's error.
constexpr Nanos kLeastSkew = 2 * kSecond;
constexpr Nanos kBurst = 60 * kSecond;

// Moves an upload's times to the server's clock.
void correct_times(upload::Upload& upload, Nanos shift, Nanos received) {
  // What has no time, or an impossible one, is taken to have ended just now.
  if (upload.start == 0 || upload.start + shift < 0 ||
      upload.start + shift > received + kLeastSkew) {
    shift = std::max<Nanos>(received - upload.dur, 0) - upload.start;
  }
  upload.start += shift;
  for (upload::Series& series : upload.series) {
    for (upload::LongWait& wait : series.long_waits)
      wait.ts = std::clamp<Nanos>(wait.ts + shift, 0, kLargestTime);
  }
}

}  // namespace

Receiver::Receiver(Cluster& store, FrameNamer& namer, std::int64_t uploads_a_minute)
    : store_(store),
      namer_(namer),
      pace_(kBurst / uploads_a_minute),
      decoders_(std::max(2 * std::thread::hardware_concurrency(), 2U)) {}

upload::Decoded Receiver::decode(const std::string& body) {
  const std::lock_guard turn(decoders_);
  return upload::decode(body);
}

bool Receiver::is_within_rate(const std::string& host) {
  const Nanos now = monotonic_now();
  const std::lock_guard lock(mutex_);
  if (now - last_sweep_ > kBurst) {
    last_sweep_ = now;
    std::erase_if(paid_until_, [&](const auto& entry) { return entry.second < now; });
  }
  Nanos& until = paid_until_[host];
  if (until + pace_ > now + kBurst) return false;
  until = std::max(until, now) + pace_;
  return true;
}

// A request that was queued looks like one from a clock that is behind. But none waits for over a
// minute and a half, and two seldom wait equally long.
Nanos Receiver::clock_error(const std::string& host, Nanos lag) {
  constexpr Nanos kLongestDelay = 90 * kSecond;
  constexpr std::size_t kMostHosts = 200'000;
  const std::lock_guard lock(mutex_);
  if (lag <= kLeastSkew || lag > kLongestDelay) {
    doubtful_lags_.erase(host);
    return std::abs(lag) > kLeastSkew ? lag : 0;
  }
  if (doubtful_lags_.size() > kMostHosts) doubtful_lags_.clear();
  const Nanos last = std::exchange(doubtful_lags_[host], lag);
  return std::abs(lag - last) < kSecond / 4 ? lag : 0;
}

HttpResponse Receiver::receive(const HttpRequest& request) {
  std::optional<Nanos> clock;
  if (const std::string_view text = request.header(upload::kClockHeader); !text.empty()) {
    clock = parse_integer<Nanos>(text);
    if (!clock || *clock < 0 || *clock > kLargestTime) {
      return error_response(422, "the header Dwell-Clock is not a time", "nanoseconds since 1970");
    }
  }
  Accepted accepted;
  try {
    upload::Decoded decoded = decode(request.body);
    accepted = {decoded.id, decoded.upload.start, std::move(decoded.upload)};
  } catch (const upload::Refusal& refusal) {
    // One of a newer format is worth keeping until the server has been upgraded.
    constexpr std::array kStatuses{422, 413, 409};
    return error_response(kStatuses.at(raw(refusal.why())), refusal.what(), refusal.remedy());
  }
  const auto host = accepted.upload.labels.find(upload::kHostLabel);
  if (host == accepted.upload.labels.end() || host->second.empty()) {
    return error_response(422, "the upload has no host label", "--label host=NAME");
  }
  if (!is_within_rate(host->second)) {
    HttpResponse response =
        error_response(429,
                       fmt::format("the host {} sends more than {} uploads a minute", host->second,
                                   kBurst / pace_),
                       "wait a little, or raise the server's --rate");
    response.headers.emplace_back("Retry-After", std::to_string(pace_ / kSecond + 1));
    return response;
  }
  correct_times(accepted.upload, clock ? clock_error(host->second, request.received - *clock) : 0,
                request.received);
  if (accepted.sent != 0 && accepted.upload.start != accepted.sent) ++corrected;
  namer_.name(accepted.upload.frames);
  const bool is_new = store_.add(accepted);
  ++(is_new ? stored : repeated);
  stored_bytes += is_new ? request.body.size() : 0;
  JsonWriter json;
  json.begin_object().field("upload", accepted.id.hex()).field("repeated", !is_new);
  return {200, kJsonType, json.end_object().take()};
}

}  // namespace dwell::fleet
