#include <fmt/core.h>
#include <poll.h>

#include <cstdlib>

#include "base/messages.h"
#include "cli/browser.h"
#include "cli/import_options.h"
#include "cli/reading.h"
#include "cli/standard_output.h"
#include "importer/importer.h"
#include "os/stop_signals.h"
#include "web/ui_server.h"

namespace dwell {
namespace {

void announce(const UiServer& server, bool open) {
  write_stdout(server.url() + "\n");
  flush_stdout();
  if (!server.on_loopback()) {
    warn("other machines can reach this server, and its traffic is not encrypted",
         "leave out --listen, and use an SSH tunnel");
  }
  if (open && open_in_browser(server.launch_url())) {
    say("opening your browser; Ctrl-C stops the server");
  } else if (std::getenv("SSH_CONNECTION") != nullptr && server.on_loopback()) {
    say("open this URL through a tunnel; Ctrl-C stops the server",
        fmt::format("ssh -NCL {0}:localhost:{0} THIS_HOST", server.port()));
  } else {
    say("open this URL in a browser; Ctrl-C stops the server");
  }
}

QueryLimits limits_of(const Arguments& arguments) {
  QueryLimits limits = default_query_limits();
  limits.time = arguments.duration("--query-time").value_or(limits.time);
  if (const auto megabytes = arguments.integer("--query-memory", 100, 100'000'000)) {
    limits.memory_bytes = *megabytes * 1'000'000;
  }
  return limits;
}

int run_ui(const Arguments& arguments) {
  const HostAndPort address = parse_listen_address(arguments.text("--listen").value_or("0"));
  const QueryLimits limits = limits_of(arguments);
  const ImportOptions imports = import_options_of(arguments);
  Recording file = open_recording(arguments.text("FILE").value_or("recording.dwell"), imports);
  std::optional<Recording> baseline;
  if (const auto path = arguments.text("--baseline"))
    baseline.emplace(open_recording(*path, imports));

  catch_stop_signals();
  const UiServer server(address, std::move(file), std::move(baseline), limits);
  announce(server, !arguments.has("--no-open"));
  // Another thread may get the signal, so the wait has an end.
  while (!take_stop_request()) poll(nullptr, 0, 200);
  let_stop_signals_kill(0);
  return 0;
}

}  // namespace

Command ui_command() {
  std::vector<Option> options{
      file_argument(),
      {"--baseline", "FILE", "A second recording, to compare FILE with."},
      {"--listen", "HOST:PORT", "Where to listen. Default: 127.0.0.1, on a free port."},
      {"--no-open", "", "Do not start a browser."},
      {"--query-time", "DURATION", "Stop SQL from the browser after this long. Default: 60s."},
      {"--query-memory", "MB",
       "Stop it at this much memory. Default: half of the machine's, at most 8000."}};
  for (Option& option : import_options()) options.push_back(std::move(option));
  return {
      .name = "ui",
      .summary = "Explore a recording in the browser",
      .description =
          "Serves the browser view and its JSON API until Ctrl-C. The first line of stdout is the "
          "URL. It holds a random token, without which nothing is answered.\n\n"
          "The page loads nothing from the network, and works through an SSH tunnel on any port.",
      .options = options,
      .examples = {{"dwell ui", "Open recording.dwell."},
                   {"dwell ui after.dwell --baseline before.dwell", "See what a change did."},
                   {"dwell ui --no-open --listen 127.0.0.1:8080",
                    "Serve on a known port, for ssh -L 8080:localhost:8080."}},
      .run = run_ui,
  };
}

}  // namespace dwell
