#include "web/overview_json.h"

#include <fmt/core.h>

#include <array>

#include "analysis/needs.h"
#include "analysis/report.h"
#include "base/text.h"
#include "render/json.h"

namespace dwell {
namespace {

constexpr std::size_t kMostPlacesShown = 6;

Nanos duration_of(const Recording& recording) {
  const Result end = recording.query(R"(
      SELECT greatest(max(end_ts), (SELECT max(try_cast(value AS BIGINT)) FROM meta
                                    WHERE key = 'duration_ns'), 0)
      FROM all_threads)");
  return end.integer(0, 0);
}

void write_losses(JsonWriter& json, const Recording& recording) {
  const Result losses = recording.query(
      "SELECT cause, count, remedy FROM losses WHERE count > 0 ORDER BY count DESC, cause");
  json.key("losses").begin_array();
  for (std::size_t row = 0; row < losses.rows(); ++row) {
    json.begin_object().field("cause", losses.text(row, 0)).field("count", losses.real(row, 1));
    json.field("remedy", losses.text(row, 2)).end_object();
  }
  json.end_array();
}

void write_events(JsonWriter& json, const Recording& recording) {
  constexpr std::array<std::string_view, 3> kKinds{"time", "bytes", "count"};
  json.field("event", shown_event(recording).name).key("events").begin_array();
  for (const SampledEvent& event : list_events(recording)) {
    json.begin_object().field("name", event.name).field("kind", kKinds.at(raw(event.unit.kind)));
    json.field("scale", event.unit.scale).end_object();
  }
  json.end_array();
}

void write_file(JsonWriter& json, const Recording& recording) {
  const Result sizes =
      recording.query("SELECT count(*), count(DISTINCT nullif(pid, 0)) FROM all_threads");
  json.field("path", recording.path()).field("duration", duration_of(recording));
  json.field("threads", sizes.integer(0, 0)).field("processes", sizes.integer(0, 1));
  json.field("trace", is_trace(recording)).field("wakers", has_wakers(recording));
  json.field("trace_command", record_command_with(recording, "--trace"));
  const Result meta = recording.query("SELECT key, value FROM meta ORDER BY key");
  json.key("meta").begin_object();
  for (std::size_t row = 0; row < meta.rows(); ++row) {
    json.field(meta.text(row, 0), meta.text(row, 1));
  }
  json.end_object();
  write_losses(json, recording);
  write_events(json, recording);
}

// The filters of each finding's command, as parameters of the API.
void write_evidence(JsonWriter& json, const Recording& recording) {
  const Result commands = recording.query("SELECT command FROM findings");
  for (std::size_t row = 0; row < commands.rows(); ++row) {
    const std::vector<std::string_view> words = commands.texts(row, 0);
    json.begin_object().field("command", words.at(0));
    for (std::size_t i = 1; i + 1 < words.size(); ++i) {
      const std::string_view option = words[i];
      const std::string value(words[i + 1]);
      if (option == "--state") json.field("states", value);
      if (option == "--of") json.field("of", value);
      if (option == "--from" || option == "--to") {
        json.field(option.substr(2), parse_duration(value, option));
      }
      if (option != "--tid") continue;
      const Result ids = recording.query(
          "SELECT string_agg(thread_id, ',' ORDER BY thread_id) FROM threads "
          "WHERE list_contains(string_split($1, ','), tid::VARCHAR)",
          {value});
      json.field("threads", ids.text(0, 0));
    }
    json.end_object();
  }
}

}  // namespace

std::string recording_json(const Recording& recording, const Recording* baseline) {
  JsonWriter json;
  write_file(json.begin_object(), recording);
  if (baseline != nullptr) {
    write_file(json.key("baseline").begin_object(), *baseline);
    json.end_object();
  }
  return json.end_object().take();
}

std::string threads_json(const Recording& recording) {
  const SampledEvent event = shown_event(recording);
  const std::string totals =
      event.is_wall() ? "thread_time"
                      : "(SELECT thread_id, state, sum(weight)::BIGINT AS ns FROM samples WHERE " +
                            event.condition() + " GROUP BY ALL)";
  const Result rows = recording.query(fmt::format(R"(
      SELECT thread_id, pid, t.tid, name, list(state) FILTER (ns > 0), list(ns) FILTER (ns > 0)
      FROM threads t LEFT JOIN {} USING (thread_id) GROUP BY ALL ORDER BY thread_id)",
                                                  totals));
  JsonWriter json;
  json.begin_object().key("threads").begin_array();
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    json.begin_object().field("thread_id", rows.integer(row, 0)).field("pid", rows.integer(row, 1));
    json.field("tid", rows.integer(row, 2)).field("name", rows.text(row, 3));
    const std::vector<std::string_view> states = rows.texts(row, 4);
    const std::vector<std::int64_t> times = rows.integers(row, 5);
    json.key("states").begin_object();
    for (std::size_t i = 0; i < states.size(); ++i) json.field(states[i], times.at(i));
    json.end_object().end_object();
  }
  return json.end_array().end_object().take();
}

void write_levels(JsonWriter& json, const LevelCurves& curves) {
  json.begin_object().field("from", curves.extent.ts);
  json.field("to", curves.extent.ts + curves.extent.dur).key("series").begin_object();
  for (const auto& [name, levels] : curves.series) {
    json.key(name).begin_array();
    for (const double level : levels) json.verbatim(fmt::format("{:.4g}", level));
    json.end_array();
  }
  json.end_object().end_object();
}

std::string activity_json(const Recording& recording, const Selection& selection) {
  const Nanos from = selection.from.value_or(0);
  const Period extent{from, selection.to.value_or(duration_of(recording)) - from};
  // The selection has cut the weights at its edges, and left the times alone.
  const std::string rows = fmt::format(R"(
      SELECT state AS series, greatest(s.ts, {0}) AS ts,
             least(s.ts + s.dur, {1}) - greatest(s.ts, {0}) AS dur, weight
      FROM samples s WHERE {2})",
                                       from, from + extent.dur, shown_event(recording).condition());
  JsonWriter json;
  write_levels(json, find_levels(recording, rows, extent, kLevelSteps));
  return json.take();
}

std::string summary_json(const Recording& recording, const Selection& selection) {
  std::vector<Finding> findings = find_findings(recording, selection, {});
  const Profile profile(recording, Detail::function, /*find_idle=*/true);
  Report report = make_report(
      recording, profile,
      {.threshold = 0.5, .limit = kMostPlacesShown, .exact_totals = !selection.clips_time()});
  report.findings = std::move(findings);
  JsonWriter json;
  json.begin_object().key("report").verbatim(report_json(profile, report));
  write_evidence(json.key("evidence").begin_array(), recording);
  return json.end_array().end_object().take();
}

}  // namespace dwell
