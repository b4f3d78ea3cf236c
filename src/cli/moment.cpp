#include "cli/moment.h"

#include <fmt/core.h>

#include <array>
#include <cctype>
#include <ctime>

#include "base/error.h"

namespace dwell {
namespace {

std::tm local_time(Nanos realtime) {
  const std::time_t seconds = realtime / kSecond;
  std::tm fields{};
  localtime_r(&seconds, &fields);
  return fields;
}

Nanos take_fraction(const char*& rest) {
  Nanos fraction = 0;
  if (*rest != '.' && *rest != ',') return 0;
  for (Nanos unit = kSecond; std::isdigit(static_cast<unsigned char>(*++rest)) != 0;) {
    fraction += (*rest - '0') * (unit /= 10);
  }
  return fraction;
}

// `fields` gives the date if the format has none.
std::optional<Nanos> read_as(const char* format, const std::string& text, std::tm fields) {
  // Nanoseconds since 1970 end in 2262; this leaves room to subtract and add.
  constexpr std::time_t kLatest = 4'000'000'000;
  fields.tm_sec = 0;
  fields.tm_isdst = -1;
  const char* rest = strptime(text.c_str(), format, &fields);
  if (rest == nullptr) return std::nullopt;
  if (*rest == ':' && (rest = strptime(rest, ":%S", &fields)) == nullptr) return std::nullopt;
  const Nanos fraction = take_fraction(rest);
  std::tm zone{};
  const bool zoned = *rest != '\0';
  if (zoned && (rest = strptime(rest, " %z", &zone)) == nullptr) return std::nullopt;
  const int day = fields.tm_mday;
  const std::time_t seconds = zoned ? timegm(&fields) - zone.tm_gmtoff : std::mktime(&fields);
  // The 30th of February comes back as a day in March.
  if (*rest != '\0' || fields.tm_mday != day || seconds < 0 || seconds > kLatest) {
    return std::nullopt;
  }
  return seconds * kSecond + fraction;
}

// On the day that brings it nearest to the recording, which may have run over midnight.
std::optional<Nanos> read_time_of_day(const std::string& text, Nanos start, Nanos duration) {
  std::optional<Nanos> best;
  const auto distance = [&](Nanos moment) { return std::abs(moment - start - duration / 2); };
  for (const Nanos day : {start - kDay, start, start + kDay}) {
    const std::optional<Nanos> moment = read_as("%H:%M", text, local_time(day));
    if (moment && (!best || distance(*moment) < distance(*best))) best = moment;
  }
  return best;
}

}  // namespace

Nanos parse_moment(const std::string& text, const std::string& option,
                   const RecordedTime& recorded) {
  const auto refusal = [&] {
    return UsageError(fmt::format("{}: '{}' is neither an offset nor a time", option, text),
                      "an offset with a unit, such as 1.5s, or a time, such as 14:05:09 or "
                      "'2025-03-01 14:05:09'");
  };
  if (text.find(':') == std::string::npos) {
    try {
      return parse_duration(text, option);
    } catch (const UsageError&) {
      throw refusal();
    }
  }
  if (!recorded.start_realtime) {
    throw UsageError(option + ": the recording does not say when it was made",
                     "an offset from its start, such as 1.5s");
  }
  std::optional<Nanos> moment = read_as("%Y-%m-%dT%H:%M", text, {});
  if (!moment) moment = read_as("%Y-%m-%d %H:%M", text, {});
  if (!moment) moment = read_time_of_day(text, *recorded.start_realtime, recorded.duration);
  if (!moment) throw refusal();
  return *moment - *recorded.start_realtime;
}

std::string format_moment(Nanos realtime) {
  const std::tm fields = local_time(realtime);
  std::array<char, 64> text{};
  std::strftime(text.data(), text.size(), "%F %T", &fields);
  return fmt::format("{}.{:03}", text.data(), realtime % kSecond / kMillisecond);
}

}  // namespace dwell
