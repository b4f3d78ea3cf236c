#include <fmt/core.h>
#include <sys/utsname.h>

#include <algorithm>
#include <csignal>

#include "agent/agent.h"
#include "base/messages.h"
#include "cli/fleet/connection.h"
#include "cli/standard_output.h"
#include "cli/target_option.h"
#include "cli/user_files.h"
#include "http/server.h"
#include "os/machine.h"
#include "os/stop_signals.h"
#include "upload/identity.h"

namespace dwell {
namespace {

constexpr Nanos kLastTry = 10 * kSecond;

agent::AgentOptions agent_options_of(const Arguments& arguments) {
  agent::AgentOptions options{.backend = arguments.text("--backend").value_or("auto"),
                              .labels = labels_of(arguments)};
  options.record = {
      .frequency = static_cast<unsigned>(arguments.integer("--frequency", 1, 20'000).value_or(19)),
      .keep_over = arguments.duration("--keep-over").value_or(100 * kMillisecond),
      .stack_budget = static_cast<std::uint32_t>(
          arguments.integer("--stack-budget", 10, 1'000'000).value_or(300)),
      .may_stop = arguments.has("--stop"),
      .excusing = true};
  options.interval = arguments.duration("--interval").value_or(options.interval);
  options.most_long_waits =
      arguments.integer("--keep-budget", 1, 100'000).value_or(options.most_long_waits);
  if (options.record.keep_over == 0)
    throw UsageError("--keep-over: every wait lasts that long", "--keep-over 100ms");
  if (options.interval < 100 * kMillisecond || options.interval > 3600 * kSecond) {
    throw UsageError("--interval must be between 100ms and 1h", "--interval 1m");
  }
  const std::optional<Nanos> last = arguments.duration("--last"),
                             trigger = arguments.duration("--trigger");
  if (last > 0 && trigger > 0) {
    options.flight = {
        .last = *last, .most_bytes = 64'000'000, .trigger = trigger, .most_triggers = UINT_MAX};
    options.record.keep_over = std::min(options.record.keep_over, *trigger);
  } else if (last || trigger) {
    throw UsageError("--last and --trigger go together, and need lengths",
                     "--last 30s --trigger 500ms");
  }
  utsname machine{};
  uname(&machine);
  options.labels.emplace(upload::kHostLabel,
                         machine.nodename[0] != '\0' ? machine.nodename : "unknown");
  options.labels.emplace(upload::kKernelLabel, machine.release);
  return options;
}

// Each server has its own, so that nothing is sent to the wrong one.
std::string spool_folder(const Arguments& arguments, const Url& server) {
  if (const auto given = arguments.text("--spool")) return *given;
  const std::string name =
      fmt::format("spool/{:016x}", static_cast<std::uint64_t>(upload::hash_of(server.text())));
  if (const std::string state = environment("STATE_DIRECTORY"); !state.empty())
    return state + "/" + name;
  std::string folder = xdg_file("XDG_STATE_HOME", ".local/state", name);
  if (folder.empty()) throw UsageError("there is no home folder for the spool", "--spool DIR");
  return folder;
}

int run_agent(const Arguments& arguments) {
  const agent::AgentOptions options = agent_options_of(arguments);
  HttpClient::Options connection = connection_of(arguments);
  connection.patience = 60 * kSecond;
  const upload::FleetClient client(connection);
  LiveTarget target = target_of(arguments, "-p PID, --cgroup PATH, -a");
  allow_many_open_files();
  warn_once_per_cause();
  catch_stop_signals();
  std::signal(SIGPIPE, SIG_IGN);

  upload::Spool spool(spool_folder(arguments, client.url()),
                      arguments.integer("--spool-mb", 1, 1'000'000).value_or(100) * 1'000'000);
  upload::Sender sender(spool, client, std::clamp(5 * options.interval, kSecond, 300 * kSecond));
  agent::Vitals vitals;
  std::optional<HttpServer> status;
  if (const auto address = arguments.text("--listen")) {
    status.emplace(
        HttpServer::Options{.address = parse_listen_address(*address),
                            .most_body_bytes = 0,
                            .connections = 2,
                            .keep_alive = false},
        [&](const HttpRequest& request) { return answer_status(request, vitals, spool, sender); });
    write_stdout(status->origin() + "\n");
    flush_stdout();
  }
  agent::Agent agent(options, target, spool, vitals, [&] { sender.notify(); });
  const Backend& backend = *agent.backend().backend;
  say(fmt::format(
      "recording {} with {}{}; an upload goes to {} every {}", target.description(), backend.name,
      backend.blind_to.empty() ? "" : fmt::format(", which cannot see {}", backend.blind_to),
      client.url().text(), format_duration(options.interval)));

  while (!take_stop_request() && !target.has_ended()) agent.step();
  let_stop_signals_kill(2 * kSecond);
  agent.finish();
  sender.flush(kLastTry);
  if (const std::uint64_t left = spool.figures().uploads; left > 0) {
    say(fmt::format("uploads that stay in the spool for the next agent to send: {}", left));
  }
  return 0;
}

}  // namespace

Command agent_command() {
  return {
      .name = "agent",
      .summary = "Watch a machine for months, and upload to a server",
      .description =
          "Samples at a low rate, and keeps every wait over --keep-over whole, with its waker, "
          "unless it is a wait for work. Each interval goes to the server by way of a spool, "
          "where it waits while the server is away.\n\n"
          "It runs until SIGTERM, Ctrl-C or the target's end, and then sends what it has.",
      .options = with_server_options({
          {"-p,--pid",
           "PID[,PID]",
           "Watch these processes, and the children that they start.",
           {},
           true},
          children_option(),
          {"--cgroup", "PATH", "Watch a version 2 cgroup and those below it."},
          {"-a,--all", "", "Watch the whole machine."},
          label_option(),
          {"--keep-over", "DURATION", "Keep every wait this long. Default: 100ms."},
          {"--keep-budget", "N",
           "Keep this many in an interval, and count the rest. Default: 200."},
          {"--interval", "DURATION", "Upload this often. Default: 1m."},
          {"-F,--frequency", "HZ", "Samples a second for each thread. Default: 19."},
          {"--stack-budget", "N", "Stacks a second, beyond which the period widens. Default: 300."},
          {"--last", "DURATION", "Keep a flight recording this long in memory."},
          {"--trigger", "DURATION", "Attach it to any wait, not for work, that lasts this long."},
          {"--backend",
           "NAME",
           "How to record. Default: auto, the best that works.",
           {"auto", "bpf", "perf", "proc"}},
          {"--stop", "", "Let the proc backend stop running threads for their stacks."},
          {"--spool", "DIR", "Where uploads wait. Default: below ~/.local/state/dwell."},
          {"--spool-mb", "N", "Drop the oldest beyond this many megabytes. Default: 100."},
          {"--listen", "HOST:PORT", "Serve /healthz and /metrics, and print their URL."},
      }),
      .examples = {{"sudo dwell agent -a --server https://dwell.example:7420 --label region=eu",
                    "Watch the whole machine."},
                   {"dwell agent -p 4312 --server http://localhost:7420 --last 30s --trigger 1s",
                    "Watch one service, with the half minute before each stall."}},
      .run = run_agent};
}

}  // namespace dwell
