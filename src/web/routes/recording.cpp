#include "analysis/needs.h"
#include "base/json.h"
#include "web/route.h"

namespace dwell {
namespace {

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

void write_file(JsonWriter& json, const Recording& recording) {
  const Result sizes = recording.query(R"(
      SELECT greatest(max(end_ts), (SELECT max(try_cast(value AS BIGINT)) FROM meta
                                    WHERE key = 'duration_ns'), 0),
             count(*), count(DISTINCT pid)
      FROM threads)");
  json.field("path", recording.path()).field("duration", sizes.integer(0, 0));
  json.field("threads", sizes.integer(0, 1)).field("processes", sizes.integer(0, 2));
  json.field("trace", is_trace(recording)).field("wakers", has_wakers(recording));
  json.field("trace_command", record_command_with(recording, "--trace"));
  const Result meta = recording.query("SELECT key, value FROM meta ORDER BY key");
  json.key("meta").begin_object();
  for (std::size_t row = 0; row < meta.rows(); ++row) {
    json.field(meta.text(row, 0), meta.text(row, 1));
  }
  json.end_object();
  write_losses(json, recording);
}

std::string describe_recording(ApiCall& call) {
  JsonWriter json;
  write_file(json.begin_object(), call.open(call.file(), {}).recording);
  if (call.baseline() != nullptr) {
    write_file(json.key("baseline").begin_object(), call.open(*call.baseline(), {}).recording);
    json.end_object();
  }
  return json.end_object().take();
}

std::string list_threads(ApiCall& call) {
  const Result rows = call.recording().query(R"(
      SELECT thread_id, pid, t.tid, name, list(state) FILTER (ns > 0), list(ns) FILTER (ns > 0)
      FROM threads t LEFT JOIN thread_time USING (thread_id) GROUP BY ALL ORDER BY thread_id)");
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

}  // namespace

std::vector<Route> recording_routes() {
  return {
      {.name = "recording",
       .description =
           "What the file holds, whatever is selected: `path`, `duration`, the numbers of "
           "`threads` and `processes`, whether it is a `trace` and has `wakers`, the "
           "`trace_command` that would record one, `meta` and `losses`. `baseline` has the same "
           "for the file of `--baseline`.",
       .answer = describe_recording},
      {.name = "threads",
       .description = "The selected `threads`, each with its `thread_id`, `pid`, `tid`, `name` and "
                      "`states`: the nanoseconds in each. Within a range these are summed from "
                      "samples.",
       .answer = list_threads},
  };
}

}  // namespace dwell
