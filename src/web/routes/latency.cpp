#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "analysis/latency_band.h"
#include "analysis/latency_map.h"
#include "analysis/row_filter.h"
#include "analysis/user_query.h"
#include "base/json.h"
#include "base/text.h"
#include "web/browser_query.h"
#include "web/stacks_json.h"

namespace dwell {
namespace {

using LatencyEvent = LatencyEvents::Event;

template <LatencyKind Kind>
struct LatencyIndex {
  explicit LatencyIndex(const Recording& whole) : events(load_latency_events(whole, {Kind})) {}
  LatencyEvents events;
};

LatencyKind kind_in(const RequestParameters& given) {
  const std::vector<std::string> kinds{"waits", "runqueue", "syscalls", "irqs", "block"};
  if (given.text("of") && given.text("query")) {
    throw UsageError("of and query both say what to measure", "give one of them");
  }
  if (given.text("query")) return LatencyKind::query;
  return static_cast<LatencyKind>(std::ranges::find(kinds, given.choice("of", kinds)) -
                                  kinds.begin());
}

const LatencyEvents& indexed_events(const ServedFile& file, LatencyKind kind) {
  using enum LatencyKind;
  switch (kind) {
    case runqueue: return file.index<LatencyIndex<runqueue>>().events;
    case syscalls: return file.index<LatencyIndex<syscalls>>().events;
    case irqs: return file.index<LatencyIndex<irqs>>().events;
    case block: return file.index<LatencyIndex<block>>().events;
    default: return file.index<LatencyIndex<waits>>().events;
  }
}

// Returns whether its rows have a count.
bool check_query(const SelectedRecording& whole, const std::string& query) {
  prepare_browser_query(whole.recording, whole.selection, query);
  const Result names = whole.recording.query(
      "SELECT list(lower(column_name)) FROM (DESCRIBE FROM query($1))", {query});
  const std::vector<std::string_view> columns = names.texts(0, 0);
  for (const std::string_view name : {"ts", "dur"}) {
    if (std::ranges::count(columns, name) != 0) continue;
    throw Error(fmt::format("the query has no column {}", name), "SELECT ts, dur FROM idle_gaps");
  }
  return std::ranges::count(columns, "count") != 0;
}

LatencyMapOptions map_options(const ApiCall& call, const Recording& recording,
                              const LatencyEvents& events) {
  const RequestParameters& given = call.parameters();
  const auto size = [&](std::string_view name, std::int64_t least, std::int64_t most,
                        std::int64_t usual) {
    return static_cast<std::size_t>(given.integer(name, least, most).value_or(usual));
  };
  const Selection& selection = call.wanted().selection;
  const Nanos length = std::clamp<Nanos>(
      parse_integer<Nanos>(recording.meta("duration_ns").value_or("")).value_or(0), 0,
      kLargestTime);
  const Nanos from = selection.from.value_or(std::min<Nanos>(events.first_ts, 0));
  return {.selection = selection,
          .thread_ids = call.wanted().thread_ids,
          .name = given.text("name"),
          .from = from,
          .to = std::max(selection.to.value_or(std::max(length, events.last_ts + 1)), from + 1),
          .columns = size("columns", 1, 2000, 200),
          .rows = size("rows", 1, 500, 60),
          .outliers = size("top", 0, 1000, 20),
          .idle_outliers = given.flag("idle"),
          .outliers_least = given.time("least").value_or(0),
          .outliers_most = given.time("most")};
}

// Weights are kept in single precision, and further digits would only be noise.
double rounded(double count) { return std::round(count * 1000) / 1000; }

void write_summary(JsonWriter& json, const Latencies::Summary& summary) {
  json.begin_object().field("name", summary.name).field("count", rounded(summary.count));
  json.field("least", summary.least).field("mean", summary.mean).field("most", summary.most);
  json.key("percentiles").begin_array();
  for (const Nanos length : summary.percentiles) json.value(length);
  json.end_array().end_object();
}

// Lists only the sources that the answer refers to.
class SourceList {
 public:
  std::size_t index_of(const LatencyEvent& event) {
    const auto [entry, added] = indexes_.try_emplace(event.source, listed_.size());
    if (added) listed_.push_back(event.source);
    return entry->second;
  }

  void write(JsonWriter& json, const LatencyEvents& events) const {
    json.key("sources").begin_array();
    for (const std::uint32_t index : listed_) {
      const LatencyEvents::Source& source = events.sources[index];
      json.begin_object().field("name", events.names[source.name]);
      if (source.thread_id) json.field("thread_id", source.thread_id);
      if (source.cpu) json.field("cpu", source.cpu);
      if (!source.device.empty()) json.field("device", source.device);
      if (source.idle) json.field("idle", true);
      json.end_object();
    }
    json.end_array();
  }

 private:
  std::map<std::uint32_t, std::size_t> indexes_;
  std::vector<std::uint32_t> listed_;
};

void write_grid(JsonWriter& json, const LatencyMap& map, SourceList& sources) {
  const std::size_t rows = std::max<std::size_t>(map.edges.size(), 1) - 1;
  std::vector<double> histogram(rows);
  json.key("cells").begin_array();
  for (std::size_t at = 0; at < map.cells.size(); ++at) {
    const auto& [count, longest] = map.cells[at];
    if (longest == nullptr) continue;
    histogram[at % rows] += count;
    json.begin_array().value(at / rows).value(at % rows).value(rounded(count));
    json.value(longest->ts).value(longest->dur).value(sources.index_of(*longest)).end_array();
  }
  json.end_array().key("edges").begin_array();
  for (const Nanos edge : map.edges) json.value(edge);
  json.end_array().key("histogram").begin_array();
  for (const double count : histogram) json.value(rounded(count));
  json.end_array();
}

void write_outliers(JsonWriter& json, const Recording& recording, LatencyKind kind,
                    const LatencyEvents& events, const LatencyMap& map, SourceList& sources) {
  std::vector<Latencies::Outlier> described;
  if (!map.outliers.empty()) {
    std::string rows;
    for (std::size_t id = 0; id < map.outliers.size(); ++id) {
      const LatencyEvent& event = *map.outliers[id];
      const auto thread = events.sources[event.source].thread_id;
      rows += fmt::format("({}, {}, {}, {}, ''),", id, event.ts, event.dur,
                          thread ? std::to_string(*thread) : "NULL");
    }
    recording.query(
        "CREATE TABLE longest (id INTEGER, ts BIGINT, dur BIGINT, thread_id UINTEGER, name TEXT);"
        "INSERT INTO longest VALUES " +
        rows);
    described = describe_outliers(recording, kind);
  }
  json.key("outliers").begin_array();
  for (std::size_t id = 0; id < map.outliers.size(); ++id) {
    const Latencies::Outlier& outlier = described.at(id);
    json.begin_object().field("ts", outlier.ts).field("dur", outlier.dur);
    json.field("source", sources.index_of(*map.outliers[id])).field("function", outlier.function);
    json.field("unfinished", outlier.unfinished).end_object();
  }
  json.end_array();
}

std::string answer_latency(ApiCall& call) {
  const LatencyKind kind = kind_in(call.parameters());
  const SelectedRecording whole = call.open(call.file(), {});
  const Recording& recording = whole.recording;
  std::string caveat;
  LatencyEvents own;
  if (const auto query = call.parameters().text("query")) {
    if (!check_query(whole, *query) && reads_sampled_waits(*query)) {
      caveat = "Short waits are sampled, so rows alone undercount them. Select count too.";
    }
    own = load_latency_events(recording, {.kind = kind, .query = *query});
    if (own.sources.empty()) explain_empty_query(recording, *query);
  }
  const LatencyEvents& events =
      kind == LatencyKind::query ? own : indexed_events(call.file(), kind);
  const LatencyMapOptions options = map_options(call, recording, events);
  const LatencyMap map = map_latencies(events, options);

  JsonWriter json;
  json.begin_object().field("from", options.from).field("to", options.to);
  json.field("columns", options.columns).field("estimated", events.estimated);
  json.field("caveat", caveat + latency_caveat(recording, kind, events.estimated));
  json.field("has_threads", events.has_threads).field("has_idle", map.has_idle);
  write_summary(json.key("all"), map.all);
  json.key("names").begin_array();
  for (const Latencies::Summary& summary : map.by_name) write_summary(json, summary);
  SourceList sources;
  write_grid(json.end_array(), map, sources);
  write_outliers(json, recording, kind, events, map, sources);
  sources.write(json, events);
  return json.end_object().take();
}

std::string answer_band(ApiCall& call) {
  const RequestParameters& given = call.parameters();
  const LatencyBand band{.kind = kind_in(given),
                         .query = given.text("query").value_or(""),
                         .name = given.text("name"),
                         .least = given.time("least").value_or(0),
                         .most = given.time("most").value_or(std::numeric_limits<Nanos>::max())};
  if (band.most < band.least) throw UsageError("most must not be less than least");
  // The time and the states choose events, and must not cut the stacks of those that they choose.
  const Selection& wanted = call.wanted().selection;
  const SelectedRecording whole =
      call.open(call.file(), {{.no_kernel = wanted.no_kernel}, call.wanted().thread_ids});
  if (band.kind == LatencyKind::query) check_query(whole, band.query);
  Selection events = wanted;
  events.tids = whole.selection.tids;
  select_latency_band(whole.recording, events, band);
  const Profile profile(whole.recording, Detail::function, /*find_idle=*/false);
  return stacks_json(profile, {.by_thread = given.flag("by_thread")});
}

std::vector<RouteParameter> with_event_parameters(std::vector<RouteParameter> own) {
  own.insert(
      own.begin(),
      {{"of", "`waits` (the default), `runqueue`, `syscalls`, `irqs` or `block`."},
       {"query",
        "Or a SELECT of `ts` and `dur`, and perhaps `name`, `count`, `thread_id`, `cpu` or "
        "`device`. It sees all rows, and the selection applies to what it gives."},
       {"name", "Only events of this name: a state, a call, an interrupt, or `DEVICE OP`."}});
  return own;
}

}  // namespace

std::vector<Route> latency_routes() {
  return {
      {.name = "latency",
       .description =
           R"(Events by time and length. One that overlaps the selected time counts at its whole length, and a
sampled one for all that it stands for.

| Field | Holds |
|---|---|
| `all`, `names` | A summary, and one for each name whatever `name` says: `count`, `least`, `mean`, `most`, and the `percentiles` 50, 90, 99 and 99.9, which are under 1% too high at most. |
| `from`, `to`, `columns` | The grid's time, cut into equal columns. |
| `edges`, `histogram` | The lengths at which the grid's rows begin, with the end of the last; and each row's count. |
| `cells` | `[column, row, count, ts, dur, source]` for each cell that is not empty, with its longest event. |
| `outliers` | The longest events: `ts`, `dur`, `source`, the program's `function`, and whether it is `unfinished`. |
| `sources` | What `source` indexes: a `name`, and perhaps `thread_id`, `cpu`, `device`, and `idle` for a wait for work. |
| `estimated`, `caveat` | Whether events were sampled, and what else limits the figures. |
| `has_threads`, `has_idle` | Whether the events belong to threads, and whether some are waits for work. |)",
       .parameters = with_event_parameters({{"columns", "Of the grid, up to 2,000. Default: 200."},
                                            {"rows", "The most rows, up to 500. Default: 60."},
                                            {"top", "How many outliers, up to 1,000. Default: 20."},
                                            {"least", "No outlier is shorter."},
                                            {"most", "No outlier is longer."},
                                            {"idle", "`1` lets waits for work be outliers."}}),
       .answer = answer_latency},
      {.name = "latency/stacks",
       .description =
           "As `stacks`, for the time that the events of a band of lengths took. Short events have "
           "stacks by sampling, so the total is an estimate. Interrupts have none.",
       .parameters = with_event_parameters({{"least", "The band's shortest length."},
                                            {"most", "Its longest."},
                                            {"by_thread", "As for `stacks`."}}),
       .answer = answer_band},
  };
}

}  // namespace dwell
