#include "web/routes/timeline.h"

#include <fmt/core.h>

#include <cmath>

#include "base/json.h"
#include "base/text.h"

namespace dwell {
namespace timeline {
namespace {

constexpr std::int64_t kMostColumns = 8192;
constexpr std::size_t kMostLanes = 2000;

std::string tracks(ApiCall& call) {
  const Layout& layout = served(call).index.layout();
  JsonWriter json;
  json.begin_object().field("duration", layout.duration).field("traced", layout.traced);
  json.field("calls", layout.has_calls).field("irqs", layout.has_irqs);
  json.field("hits", layout.has_hits).field("cpus", layout.cpus);
  json.key("devices").begin_array();
  for (const DeviceTrack& device : layout.devices) {
    json.begin_object().field("name", device.name);
    json.field("blind_because", device.blind_because).end_object();
  }
  json.end_array().key("threads").begin_array();
  for (const ThreadTrack& thread : layout.threads) {
    json.begin_object().field("thread_id", raw(thread.id)).field("pid", raw(thread.pid));
    json.field("tid", raw(thread.tid)).field("name", thread.name);
    json.field("active", thread.active).end_object();
  }
  return json.end_array().end_object().take();
}

std::vector<LaneKey> lanes_in(const RequestParameters& parameters) {
  std::vector<LaneKey> keys;
  for (const std::string& name : parameters.list("lanes")) {
    const std::vector<std::string_view> parts = split(name, ':');
    const auto* family = std::ranges::find(kFamilyNames, parts.at(0));
    const auto id = parse_integer<std::uint32_t>(parts.back());
    if (parts.size() != 2 || family == kFamilyNames.end() || !id) {
      throw UsageError(fmt::format("lanes: '{}' is no lane", name), "lanes=busy:0,states:12");
    }
    keys.push_back({static_cast<Family>(family - kFamilyNames.begin()), *id});
  }
  if (keys.size() > kMostLanes) {
    throw UsageError(fmt::format("lanes: more than {} at once", kMostLanes), "ask in parts");
  }
  return keys;
}

void write_items(JsonWriter& json, const Index& index, Family family,
                 const std::vector<Item>& items) {
  json.begin_array();
  for (const Item& item : items) {
    json.begin_array().value(item.ts).value(item.dur).value(item.shade);
    if (has_names(family)) json.value(index.name(item.value));
    if (family == Family::states && item.other != 0) json.value(item.other - 1);
    if (family == Family::turns && item.shade == raw(Turn::thread)) json.value(item.value);
    if (family == Family::requests) json.value(item.value);
    json.end_array();
  }
  json.end_array();
}

// Rounded up, so that nothing vanishes for being rare.
char digit_of(double share) {
  constexpr std::string_view kDigits = "0123456789abcdefghijklmnopqrstuvwxyz";
  return kDigits[static_cast<std::size_t>(std::ceil(std::clamp(share, 0.0, 1.0) * 35 - 1e-9))];
}

void write_shares(JsonWriter& json, const std::vector<Digest>& columns, Family family, Nanos step) {
  json.key("shares").begin_array();
  for (std::size_t shade = 0; shade < shades_of(family).size(); ++shade) {
    std::string digits;
    for (const Digest& column : columns) {
      const double share = column.ns[shade] / static_cast<double>(step);
      const bool present = share > 0 || (column.count > 0 && column.longest.shade == shade);
      digits += present ? std::max(digit_of(share), '1') : '0';
    }
    json.value(std::string_view(digits).substr(0, digits.find_last_not_of('0') + 1));
  }
  json.end_array();
}

template <class Measure>
void write_series(JsonWriter& json, std::string_view name, const std::vector<Digest>& columns,
                  const Measure& measure) {
  json.key(name).begin_array();
  for (const Digest& column : columns) json.value(column.count > 0 ? measure(column) : 0);
  json.end_array();
}

void write_lane(JsonWriter& json, Index& index, LaneKey key, const Grid& grid) {
  const bool tiles = key.family == Family::states || key.family == Family::turns;
  const Singles singles = is_curve(key.family) ? Singles::none
                          : tiles              ? Singles::wide
                                               : Singles::wide_or_few;
  const Picture picture = picture_of(index.lane(key), grid, singles);
  json.key(name_of(key)).begin_object();
  if (is_curve(key.family)) {
    write_series(json, "mean", picture.columns, [](const Digest& column) {
      return std::round(100 * column.area / std::max(column.ns[0], 1.0)) / 100;
    });
    write_series(json, "low", picture.columns, [](const Digest& column) { return column.low; });
    write_series(json, "high", picture.columns, [](const Digest& column) { return column.high; });
  } else {
    json.key("shades").begin_array();
    for (const std::string_view shade : shades_of(key.family)) json.value(shade);
    write_items(json.end_array().key("events"), index, key.family, picture.events);
    write_items(json.key("outliers"), index, key.family, picture.outliers);
    if (has_points(key.family)) {
      write_series(json, "counts", picture.columns, [](const Digest& one) { return one.count; });
    } else {
      write_shares(json, picture.columns, key.family, grid.step);
    }
  }
  json.end_object();
}

std::string lanes(ApiCall& call) {
  Index& index = served(call).index;
  const std::vector<LaneKey> keys = lanes_in(call.parameters());
  const Nanos start = time_in(call, "start").value_or(0);
  const Nanos end = time_in(call, "end").value_or(std::max(index.layout().duration, start + 1));
  if (end <= start) throw UsageError("end must lie after start");
  const Nanos columns = call.parameters().integer("columns", 1, kMostColumns).value_or(1000);
  const Grid grid{start, (end - start + columns - 1) / columns, static_cast<std::size_t>(columns)};
  index.prepare(keys);

  JsonWriter json;
  json.begin_object().field("start", grid.start).field("step", grid.step);
  json.field("columns", grid.columns).key("gaps").begin_array();
  for (const Item& gap : index.layout().gaps_in(grid)) {
    json.begin_array().value(gap.ts).value(gap.dur).value(gap.value).end_array();
  }
  json.end_array().key("lanes").begin_object();
  for (const LaneKey key : keys) {
    call.throw_if_abandoned();
    write_lane(json, index, key, grid);
  }
  return json.end_object().end_object().take();
}

std::string read_ahead(ApiCall& call) {
  Index& index = served(call).index;
  index.read_ahead();
  return JsonWriter().begin_object().field("complete", index.is_complete()).end_object().take();
}

}  // namespace

std::optional<Nanos> time_in(const ApiCall& call, std::string_view name) {
  const std::optional<Nanos> time = call.parameters().time(name);
  return time ? std::optional(std::clamp(*time, -kLatest, kLatest)) : std::nullopt;
}

Nanos required_time(const ApiCall& call, std::string_view name) {
  call.parameters().required(name);
  return time_in(call, name).value_or(0);
}

std::string name_of(LaneKey lane) {
  return fmt::format("{}:{}", kFamilyNames.at(raw(lane.family)), lane.id);
}

std::vector<std::string_view> shades_of(Family family) {
  switch (family) {
    case Family::calls: return {"call", "failed"};
    case Family::turns: return {"thread", "other", "idle", "unknown"};
    case Family::irqs: return {"hard", "soft"};
    case Family::requests: return {kOperations.begin(), kOperations.end()};
    case Family::thread_hits:
    case Family::cpu_hits: return {"hit"};
    default: break;
  }
  std::vector<std::string_view> states;
  states.reserve(kStates.size());
  for (const State state : kStates) states.push_back(dwell::name_of(state));
  return states;
}

}  // namespace timeline

std::vector<Route> timeline_routes() {
  return {
      {.name = "timeline/tracks",
       .description =
           "What the timeline can show, whatever is selected: the `duration`; whether the file is "
           "`traced` and has `calls`, `irqs` and tracepoint `hits`; the number of `cpus`; "
           "`devices`; and `threads`, by process and with the most `active` time first.",
       .answer = timeline::tracks},
      {.name = "timeline/lanes",
       .description =
           "Lanes at the screen's resolution: `columns` of `step` nanoseconds from `start`. `gaps` "
           "are `[ts, dur, cpu]`, and `lanes` has an object for each lane.\n\n"
           "A curve has the `mean`, `low` and `high` of each column. In any other lane, `events` "
           "are those that fill a column, or all if they are few and are no states or turns. Each "
           "is `[ts, dur, shade, what]`: `shade` indexes `shades`, and `what` is a sleep's waker, "
           "a "
           "turn's thread, a request's bytes, or a name. All other events are summed up. `shares` "
           "has a string for each shade, with a digit for each column: the share of its time, "
           "rounded up, from `0` to `z` (35), without trailing zeros. `outliers` are a few of "
           "them that are far longer than the rest. Samples and hits have `counts` instead.",
       .parameters = {{"lanes",
                       "Up to 2,000 of `FAMILY:ID`, separated by commas. With a `thread_id`: "
                       "`states`, `calls`, `samples`, `thread_hits`. With a CPU: `turns`, `irqs`, "
                       "`cpu_hits`. With a place in `devices`: `requests`, and the curves `depth` "
                       "and `throughput` (kB/s). The curve of busy CPUs is `busy:0`."},
                      {"start", "The left edge; 0 by default."},
                      {"end", "The right edge; by default the recording's end."},
                      {"columns", "Up to 8,192; 1,000 by default."}},
       .answer = timeline::lanes,
       .cached = false},
      {.name = "timeline/read_ahead",
       .description = "Starts to read all lanes in the background, and says whether that is "
                      "`complete`. Until then, the first request for a lane scans its table.",
       .answer = timeline::read_ahead,
       .cached = false}};
}

}  // namespace dwell
