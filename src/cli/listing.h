// What the commands `locks` and `syscalls` share.
#pragma once

#include <unistd.h>

#include <cstddef>
#include <string>
#include <vector>

#include "cli/json_option.h"
#include "cli/plot_output.h"
#include "cli/reading.h"
#include "render/listing.h"

namespace dwell {

// FILE, the command's own options, --limit, --format, -o and the filters.
inline std::vector<Option> listing_options(std::vector<Option> own, const std::string& plotted) {
  own.push_back(
      {"--top,--limit", "N", "List at most N rows in each part. For json the default is 1000."});
  own.push_back(json_option());
  own.push_back(plot_option(plotted));
  return reading_options(own);
}

inline std::size_t most_rows(const Arguments& arguments, long on_a_screen) {
  return arguments.integer("--limit", 1, 1'000'000)
      .value_or(wants_json(arguments) ? 1000 : on_a_screen);
}

inline Listing listing_of(const Reading& reading) {
  return {terminal_of(STDOUT_FILENO), read_overview(reading.recording), reading.filters};
}

// The length of each row over time, and their running total. The query gives ts, dur, weight and
// series.
inline void plot_lengths(const Reading& reading, const std::string& query, const std::string& title,
                         const std::string& path) {
  const Recording& recording = reading.recording;
  Plot plot{.title = title,
            .subtitle = recording.meta("target").value_or("") + " " + reading.filters,
            .x = {"time", Unit::time}};
  recording.query("CREATE TABLE plotted AS " + query);
  plot.panels.push_back(query_panel(recording, "SELECT ts AS x, dur AS y, series FROM plotted",
                                    PlotKind::scatter, plot.x, {"length", Unit::duration, true}));
  plot.panels.push_back(query_panel(recording,
                                    "SELECT ts + dur AS x, weight AS y, series FROM plotted",
                                    PlotKind::cumulative, plot.x, {"total", Unit::duration}));
  write_plot(plot, path);
}

}  // namespace dwell
