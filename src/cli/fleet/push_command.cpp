#include <fmt/core.h>

#include <thread>

#include "base/messages.h"
#include "base/text.h"
#include "cli/fleet/connection.h"
#include "cli/reading.h"
#include "render/exporting.h"
#include "render/numbers.h"
#include "upload/codec.h"
#include "upload/from_recording.h"

namespace dwell {
namespace {

// It is safe to repeat, so a reply that was lost or a moment's overload need not trouble the user.
bool send_patiently(const upload::FleetClient& client, const std::string& body) {
  constexpr int kTries = 3;
  for (int tries = 1;; ++tries) {
    try {
      return client.send(body, std::nullopt);
    } catch (const NoAnswer&) {
      if (tries == kTries) throw;
    } catch (const upload::Declined& error) {
      if (tries == kTries || error.status() < 500) throw;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(250 * tries));
  }
}

int run_push(const Arguments& arguments) {
  const upload::FleetClient client(connection_of(arguments));
  upload::PushOptions options{
      .labels = labels_of(arguments),
      .keep_over = arguments.duration("--keep-over").value_or(100 * kMillisecond)};
  const Reading reading = open_reading(arguments);
  const Recording& recording = reading.recording;
  std::tie(options.from, options.to) = selected_time(recording, reading.selection);
  options.hidden_frames =
      fmt::format("{} {}", reading.selection.no_kernel, reading.selection.min_wait.value_or(0));
  for (const SampledEvent& event : exported_events(recording, reading.selection)) {
    options.events.push_back({event.name, event.unit.name, event.condition()});
  }
  const upload::Upload upload = upload::upload_of(recording, options);
  if (upload.stacks.empty()) {
    explain_emptiness(reading);
    throw Error("there is nothing to push");
  }
  const std::string body = upload::encode(upload);
  const bool is_new = send_patiently(client, body);
  std::size_t long_waits = 0;
  for (const upload::Series& series : upload.series) long_waits += series.long_waits.size();
  const std::string& host = upload.labels.at(upload::kHostLabel);
  say(is_new ? fmt::format("pushed {} as host {}: {} and {}, in {}", recording.path(), host,
                           counted(std::ssize(upload.stacks), "stack"),
                           counted(static_cast<std::int64_t>(long_waits), "long wait"),
                           format_bytes(body.size()))
             : fmt::format("the server already has {} with these labels, and counts it once",
                           recording.path()),
      is_new && host == "unknown" ? "--label host=NAME, to tell machines apart" : "");
  return 0;
}

}  // namespace

Command push_command() {
  return {
      .name = "push",
      .summary = "Upload a recording or another tool's profile to a server",
      .description =
          "Sends the file's summed stacks, latency histograms and long waits, as an agent would. "
          "The same content with the same labels counts once.",
      .options = reading_options(with_server_options(
          {label_option(),
           {"--keep-over", "DURATION", "Send each wait this long by itself. Default: 100ms."}})),
      .examples = {{"dwell push --server http://localhost:7420 --label host=db7",
                    "Upload recording.dwell."},
                   {"dwell push perf.data --label host=ci3 --label release=2.4",
                    "Upload a profile of perf's, to DWELL_SERVER."}},
      .run = run_push};
}

}  // namespace dwell
