#include <unistd.h>

#include "cli/json_option.h"
#include "cli/pager.h"
#include "cli/plot_output.h"
#include "cli/reading.h"
#include "cli/standard_output.h"
#include "render/idle_cpus.h"
#include "render/periods.h"

namespace dwell {
namespace {

int run_idle(const Arguments& arguments) {
  const std::optional<std::string> plot = plot_path(arguments);
  const IdleLimits limits{arguments.integer("--busy", 0, 65535), arguments.duration("--blip")};
  const Reading reading = open_reading(arguments);
  const IdleCpus idle = find_idle_cpus(reading.recording, reading.selection, limits);
  if (plot) write_plot(idle_cpus_plot(reading.recording, idle), *plot);
  if (plot == "-") return 0;
  if (wants_json(arguments)) {
    write_stdout(idle_cpus_json(idle));
    return 0;
  }
  Page page(terminal_of(STDOUT_FILENO));
  write_trace_origin(reading.recording, reading.filters, page);
  write_idle_cpus(reading.recording, idle, arguments.has("--each"), page);
  page_to_stdout(page.text());
  return 0;
}

}  // namespace

Command idle_command() {
  return {
      .name = "idle",
      .summary = "Show when most CPUs stood idle, and why",
      .description =
          "Finds the stretches of a trace in which most CPUs stood idle, longest first, and folds "
          "those that are alike. For each it shows what still ran, the other CPUs by the call and "
          "stack of the thread that last left them, and what was runnable meanwhile. The numbers "
          "are CPUs, or for runnable, threads.\n\n"
          "Here --min-wait drops shorter stretches, and --state chooses among the waits that "
          "emptied the CPUs. Threads that a filter leaves out count as other tasks.",
      .options = reading_options(
          {{"--busy", "N", "The most CPUs that may be busy. Default: under half; of two, one."},
           {"--blip", "DURATION", "More may be busy this long within a stretch. Default: 2ms."},
           {"--each", "", "List every stretch by itself."},
           plot_option("the busy CPUs with the stretches marked"),
           json_option()}),
      .examples = {{"dwell idle", "Explain the idle CPUs in recording.dwell."},
                   {"dwell idle --busy 4 --min-wait 50ms --each",
                    "List each stretch of 50 ms or more with at most four CPUs busy."},
                   {"dwell idle -o cpus.svg", "Plot the busy CPUs too."}},
      .run = run_idle,
  };
}

}  // namespace dwell
