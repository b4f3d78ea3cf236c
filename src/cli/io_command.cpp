#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "cli/json_option.h"
#include "cli/pager.h"
#include "cli/plot_output.h"
#include "cli/reading.h"
#include "cli/standard_output.h"
#include "render/device_io.h"
#include "render/periods.h"

namespace dwell {
namespace {

constexpr const char* kPairUsage =
    "--start SUBSYSTEM:EVENT --end SUBSYSTEM:EVENT --key FIELD[,FIELD]";

std::optional<TracepointPair> pair_of(const Arguments& arguments) {
  TracepointPair pair{.start = arguments.text("--start").value_or(""),
                      .end = arguments.text("--end").value_or(""),
                      .bytes_field = arguments.text("--bytes").value_or("")};
  const std::string key = arguments.text("--key").value_or("");
  if ((pair.start + pair.end + pair.bytes_field + key).empty()) return std::nullopt;
  if (pair.start.empty() || pair.end.empty() || key.empty()) {
    throw UsageError("a pair of tracepoints needs all of --start, --end and --key", kPairUsage);
  }
  for (const std::string& name : {pair.start, pair.end}) {
    if (split(name, ':').size() == 2) continue;
    throw UsageError("'" + name + "' is not the name of a tracepoint", kPairUsage);
  }
  if (pair.start == pair.end) throw UsageError("--start and --end must differ", kPairUsage);
  if (arguments.has("--device")) {
    throw UsageError("--device chooses among disks, and a pair of tracepoints replaces those",
                     "leave out --device");
  }
  for (const std::string_view field : split(key, ',')) {
    const std::vector<std::string_view> names = split(field, '=');
    if (names.size() > 2 || trim(names.front()).empty() || trim(names.back()).empty()) {
      throw UsageError("--key: '" + key + "' is not a list of fields", "--key dev,sector");
    }
    pair.start_key.append(pair.start_key.empty() ? "" : ",").append(trim(names.front()));
    pair.end_key.append(pair.end_key.empty() ? "" : ",").append(trim(names.back()));
  }
  return pair;
}

int run_io(const Arguments& arguments) {
  const std::optional<std::string> plot = plot_path(arguments);
  const IoRequest request{arguments.text("--device"), pair_of(arguments)};
  const Reading reading = open_reading(arguments);
  const IoSummary summary = summarise_io(reading.recording, reading.selection, request);
  if (plot) write_plot(io_plot(reading.recording, summary), *plot);
  if (plot == "-") return 0;
  if (wants_json(arguments)) {
    write_stdout(io_json(reading.recording, summary));
    return 0;
  }
  Page page(terminal_of(STDOUT_FILENO));
  write_trace_origin(reading.recording, reading.filters, page);
  write_io(reading.recording, summary, arguments.has("--all"), page);
  page_to_stdout(page.text());
  return 0;
}

}  // namespace

Command io_command() {
  return {
      .name = "io",
      .summary = "Show how busy each disk was, and why it paused",
      .description =
          "For each device in a trace: utilisation, queue depth, latency, throughput, and the "
          "irregular gaps between requests with what the writers were doing in them. Two "
          "tracepoints that were recorded with -e can take the place of a disk's requests.\n\n"
          "Here --pid, --tid and --thread keep the requests that those threads submitted, "
          "--min-wait says how long a gap must be to count as irregular, and --state chooses among "
          "what the writers did.",
      .options = reading_options(
          {{"--device", "NAME", "Only this device, such as nvme0n1."},
           {"--start", "SUBSYSTEM:EVENT", "The tracepoint at which a request of your own begins."},
           {"--end", "SUBSYSTEM:EVENT", "The one at which it ends."},
           {"--key", "FIELD[,FIELD]",
            "What a start and its end have in common: fields, tid or cpu. A=B if the names "
            "differ."},
           {"--bytes", "FIELD", "The field of either that holds the request's size in bytes."},
           {"--all", "", "Show every kind of gap, and why devices cannot be observed."},
           plot_option("the cumulative curve, the throughput and the queue depth"),
           json_option()}),
      .examples =
          {{"dwell io", "Sum up the devices in recording.dwell."},
           {"dwell io --min-wait 20ms -o io.svg",
            "Plot the curves, with gaps of 20 ms or more marked."},
           {"dwell io --start nvme:nvme_setup_cmd --end nvme:nvme_complete_rq --key qid,cid",
            "Look at a driver's own commands."}},
      .run = run_io,
  };
}

}  // namespace dwell
