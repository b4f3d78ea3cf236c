#include <fmt/core.h>
#include <strings.h>
#include <unistd.h>

#include <algorithm>

#include "analysis/needs.h"
#include "analysis/user_query.h"
#include "base/error.h"
#include "base/messages.h"
#include "cli/json_option.h"
#include "cli/pager.h"
#include "cli/plot_output.h"
#include "cli/reading.h"
#include "cli/standard_output.h"
#include "render/latency.h"
#include "render/plot_columns.h"

namespace dwell {
namespace {

// In the order of LatencyKind.
std::vector<std::string> kind_names() { return {"waits", "runqueue", "syscalls", "irqs", "block"}; }

LatencyOptions latency_options_of(const Arguments& arguments) {
  if (arguments.has("--of") && arguments.has("--query")) {
    throw UsageError("--of and --query both say what to measure", "give one of them");
  }
  if (arguments.has("--kind") && !arguments.has("--output")) {
    throw UsageError("--kind is the kind of plot, and needs -o", "--of, to choose the events");
  }
  const std::vector<std::string> kinds = kind_names();
  const std::string kind =
      arguments.text("--of").value_or(arguments.has("--query") ? "query" : "waits");
  LatencyOptions options{
      .kind = static_cast<LatencyKind>(std::find(kinds.begin(), kinds.end(), kind) - kinds.begin()),
      .query = arguments.text("--query").value_or(""),
      .outliers = static_cast<std::size_t>(arguments.integer("--limit", 0, 10'000).value_or(5)),
      .idle_outliers = arguments.has("--idle"),
  };
  options.names = listed_names(arguments, "--name");
  return options;
}

void check_query(const Recording& recording, const std::string& query) {
  const Result columns = describe_query(recording, query);
  const auto has = [&](const char* name) {
    for (std::size_t row = 0; row < columns.rows(); ++row) {
      if (strcasecmp(std::string(columns.text(row, 0)).c_str(), name) == 0) return true;
    }
    return false;
  };
  for (const char* name : {"ts", "dur"}) {
    if (has(name)) continue;
    throw Error(fmt::format("--query: it has no column {}", name),
                "a SELECT with ts and dur in nanoseconds, such as 'SELECT ts, dur FROM idle_gaps'");
  }
  if (!has("count")) warn_if_unweighted(query);
}

void explain_no_events(const Reading& reading, const LatencyOptions& options) {
  if (options.kind == LatencyKind::query) explain_empty_query(reading.recording, options.query);
  if (options.kind == LatencyKind::block) {
    const Result blind = reading.recording.query("FROM devices WHERE blind_because IS NOT NULL");
    for (std::size_t row = 0; row < blind.rows(); ++row) {
      warn(fmt::format("{} cannot be observed: {}", blind.text(row, 0), blind.text(row, 1)));
    }
  }
  if (!options.names.empty() || !reading.filters.empty()) {
    warn("no event matches", "the same without --name and the filters, to see what there is");
  }
}

Plot plot_of(const Reading& reading, const Latencies& latencies, LatencyKind of, PlotKind kind) {
  const bool histogram = kind == PlotKind::histogram;
  const Axis length{"length", Unit::duration, latencies.all.most / 20 > latencies.all.least};
  Plot plot{
      .title = "Latency of " + latency_count(latencies, of),
      .subtitle = fmt::format("{}: median {}, p99 {}, longest {}; {}", reading.recording.path(),
                              format_duration(latencies.all.percentiles[0]),
                              format_duration(latencies.all.percentiles[2]),
                              format_duration(latencies.all.most), reading.filters),
      .x = histogram ? length : Axis{"time", Unit::time},
  };
  if (reading.filters.empty()) plot.subtitle.erase(plot.subtitle.rfind(';'));
  plot.panels.push_back(query_panel(
      reading.recording,
      fmt::format("SELECT {} AS x, dur AS y, count AS weight{} FROM measured",
                  histogram ? "dur" : "ts", latencies.by_name.size() > 1 ? ", name AS series" : ""),
      kind, plot.x, histogram ? Axis{"count", Unit::count, true} : length));
  return plot;
}

int run_latency(const Arguments& arguments) {
  const LatencyOptions options = latency_options_of(arguments);
  const std::optional<std::string> path = plot_path(arguments);
  const Reading reading = open_reading(arguments);
  const Recording& recording = reading.recording;
  if (options.kind == LatencyKind::query) check_query(recording, options.query);
  const Latencies latencies = measure_latencies(recording, reading.selection, options);
  if (latencies.by_name.empty()) explain_no_events(reading, options);
  if (path) {
    const PlotKind kind = plot_kind_named(arguments.text("--kind").value_or("histogram"));
    write_plot(plot_of(reading, latencies, options.kind, kind), *path);
    if (path == "-") return 0;
  }
  const LatencyCaptions captions{
      .kind = options.kind,
      .path = recording.path(),
      .filters = reading.filters,
      .caveat = latency_caveat(recording, options.kind, latencies.estimated),
      .has_wakers = has_wakers(recording),
      .idle_hidden = options.kind == LatencyKind::waits && !latencies.outliers.empty() &&
                     latencies.outliers[0].dur < latencies.all.most,
  };
  if (wants_json(arguments)) {
    write_stdout(latency_json(latencies, captions));
  } else {
    page_to_stdout(latency_text(latencies, captions, terminal_of(STDOUT_FILENO)));
  }
  return 0;
}

}  // namespace

Command latency_command() {
  return {
      .name = "latency",
      .summary = "Show percentiles, a histogram and the outliers",
      .description =
          "Measures waits, run-queue delays, system calls, interrupts, block requests, or the rows "
          "of a query. A trace gives exact figures. In other recordings each sampled wait counts "
          "for all that it stands for.\n\n"
          "The longest events follow, each with a command that zooms in on it. The filters keep "
          "every event that overlaps the selected time, at its whole length.",
      .options = reading_options(
          {{"--of", "KIND",
            "Measure waits (the default), runqueue, or in a trace syscalls, irqs or block.",
            kind_names()},
           {"--query", "QUERY",
            "Measure its rows: ts and dur, and if it has them name, thread_id and count."},
           {"--name",
            "NAME[,NAME]",
            "Only these system calls, interrupts, devices or operations.",
            {},
            true},
           {"--top,--limit", "N", "List this many of the longest. Default: 5."},
           {"--idle", "", "List waits for work among them too."},
           plot_option("the histogram"),
           {"--kind",
            "KIND",
            "Plot a histogram, or the lengths over time as a scatter or heat-map.",
            {"histogram", "scatter", "heat-map", "heatmap"}},
           json_option()}),
      .examples = {{"dwell latency --of runqueue", "See how long threads waited for a CPU."},
                   {"dwell latency --of syscalls --name fsync,fdatasync -o sync.svg",
                    "Measure two system calls of a trace, and plot them."},
                   {"dwell latency --of block --kind heat-map -o disk.png",
                    "See when the disk was slow."},
                   {"dwell latency --query 'SELECT ts, dur FROM idle_gaps'",
                    "Measure how long CPUs stayed idle."}},
      .run = run_latency,
  };
}

}  // namespace dwell
