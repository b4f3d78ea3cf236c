#include "base/error.h"
#include "cli/command.h"
#include "cli/config.h"
#include "cli/record_session.h"
#include "cli/target_option.h"
#include "cli/tracepoint_option.h"

namespace dwell {
namespace {

// A trace can come faster than it is written, for some seconds.
constexpr std::size_t kTraceQueueBytes = std::size_t{1} << 30;

RecordOptions record_options(const Arguments& arguments, const CallGraphSettings& call_graph) {
  RecordOptions options;
  options.frequency = static_cast<unsigned>(
      arguments.integer("--frequency", 1, 20'000).value_or(options.frequency));
  options.stack_budget = static_cast<std::uint32_t>(
      arguments.integer("--stack-budget", 10, 10'000'000).value_or(options.stack_budget));
  options.min_wait = arguments.duration("--min-wait").value_or(0);
  options.keep_over = arguments.duration("--keep-over").value_or(0);
  if (options.keep_over > 0 && options.keep_over < options.min_wait) {
    throw UsageError("--keep-over would keep waits that --min-wait drops",
                     "make --keep-over at least as long as --min-wait");
  }
  options.trace = arguments.has("--trace");
  options.stack_bytes = call_graph.dump_size;
  if (arguments.has("--stop") && arguments.has("--no-stop")) {
    throw UsageError("--stop and --no-stop contradict each other", "give one of them");
  }
  options.may_stop =
      arguments.has("--stop") || (!arguments.trailing.empty() && !arguments.has("--no-stop"));
  return options;
}

std::optional<FlightOptions> flight_options(const Arguments& arguments, RecordOptions& record) {
  const auto require = [&](const std::string& option, const std::string& needed) {
    if (!arguments.has(option) || arguments.has(needed)) return;
    throw UsageError(option + " needs " + needed, "dwell record --last 30s --trigger 200ms ...");
  };
  require("--trigger", "--last");
  require("--window-mb", "--last");
  require("--max-triggers", "--trigger");
  const std::optional<Nanos> last = arguments.duration("--last");
  if (!last) return std::nullopt;

  FlightOptions options{.last = *last, .trigger = arguments.duration("--trigger")};
  if (options.last == 0)
    throw UsageError("--last: a window of no length would be empty", "--last 30s");
  if (const auto megabytes = arguments.integer("--window-mb", 1, 1'000'000)) {
    options.most_bytes = static_cast<std::size_t>(*megabytes) * 1'000'000;
  }
  options.most_triggers = static_cast<unsigned>(
      arguments.integer("--max-triggers", 1, 1'000'000).value_or(options.most_triggers));
  if (!options.trigger) return options;
  if (options.trigger == 0)
    throw UsageError("--trigger: every wait lasts that long", "--trigger 200ms");
  if (*options.trigger < record.min_wait) {
    throw UsageError("--trigger would fire on waits that --min-wait drops",
                     "make --trigger at least as long as --min-wait");
  }
  // However far the period widens, a wait that should trigger must get its stack.
  if (record.keep_over == 0 || record.keep_over > *options.trigger)
    record.keep_over = *options.trigger;
  return options;
}

int run_record(const Arguments& arguments) {
  const CallGraphSettings call_graph = call_graph_settings_for_recording(arguments);
  SessionOptions options{
      .backend = arguments.text("--backend").value_or("auto"),
      .duration = arguments.duration("--duration"),
      .record = record_options(arguments, call_graph),
      .pipeline = {.output = arguments.text("--output").value_or("recording.dwell"),
                   .unwind = call_graph.mode,
                   .debug = {.directories = arguments.all("--debug-dir")}}};
  if (options.record.trace) {
    if (options.backend != "auto" && options.backend != "bpf") {
      throw UsageError("--trace needs the bpf backend", "sudo dwell record --trace ...");
    }
    options.pipeline.queue_bytes = kTraceQueueBytes;
  }
  if (options.duration == 0) {
    throw UsageError("--duration: a recording of no length would be empty",
                     "-d 10s, or leave it out to record until Ctrl-C or the target's exit");
  }
  options.flight = flight_options(arguments, options.record);
  options.tracepoints = tracepoints_of(arguments);
  if (!options.tracepoints.empty()) options.pipeline.queue_bytes = kTraceQueueBytes;
  LiveTarget target = target_of(arguments, "dwell record -- COMMAND, -p PID, --cgroup PATH, -a");
  return record_session(target, options);
}

}  // namespace

Command record_command() {
  std::vector<Option> options{
      {"-o,--output", "FILE", "Where to write (recording.dwell). An older one is kept as FILE.old"},
      {"-p,--pid",
       "PID[,PID]",
       "Record running processes, and the children that they start",
       {},
       true},
      children_option(),
      {"--cgroup", "PATH", "Record a version 2 cgroup and those below it"},
      {"-a,--all", "", "Record the whole machine"},
      {"-d,--duration", "DURATION", "Stop recording after this long"},
      {"-F,--frequency", "HZ", "Samples a second for each thread, running or waiting (997)"},
      {"--min-wait", "DURATION", "Take no stacks of shorter waits; their total is [short waits]"},
      {"--keep-over", "DURATION", "Keep every wait this long, however far the period has widened"},
      {"--trace", "", "Also keep every switch, wake-up, system call, interrupt and block request"},
      tracepoint_option(),
      {"--last", "DURATION", "Keep only this much, in memory; save it at the end and on SIGUSR1"},
      {"--trigger", "DURATION",
       "With --last, also save when a wait, not for work, lasts this long"},
      {"--max-triggers", "N", "Turn --trigger off after this many saves (10)"},
      {"--window-mb", "N", "With --last, keep at most this many megabytes (256)"},
      {"--stack-budget", "N", "Stacks a second, beyond which the period widens (10000)"},
      {"--backend",
       "NAME",
       "How to record (auto: the best that works)",
       {"auto", "bpf", "perf", "proc"}},
      {"--stop", "", "Let the proc backend stop running threads for their stacks, also with -p"},
      {"--no-stop", "", "Never stop a thread, not even a command's"},
      {"--debug-dir", "DIR", "Look here first for debug files", {}, true},
  };
  for (Option& option : call_graph_recording_options()) options.push_back(std::move(option));
  return {
      .name = "record",
      .summary = "Record where a program's wall time goes, running or waiting",
      .description =
          "Records a command with all its threads and children, running processes, a cgroup or the "
          "whole machine, until the target exits, the duration is up or Ctrl-C comes. A command "
          "keeps its streams, and dwell exits with its status.",
      .options = std::move(options),
      .trailing = "COMMAND",
      .examples = {{"dwell record -- make -j4", "A command, from start to exit"},
                   {"dwell record -p 4312 -d 10s", "A running process, or where a hung one hangs"},
                   {"sudo dwell record -p $(pgrep -o nginx) --children -d 10s",
                    "A server with its workers"},
                   {"sudo dwell record -a -d 5s --min-wait 1ms", "The whole machine"},
                   {"sudo dwell record --cgroup system.slice/nginx.service -F 99 --keep-over 50ms",
                    "A service at a low rate, with every stall"},
                   {"dwell record -p 4312 --last 30s --trigger 200ms",
                    "Write nothing until it stalls, then the 30 s before"}},
      .run = run_record};
}

}  // namespace dwell
