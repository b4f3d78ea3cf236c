#include "base/error.h"
#include "cli/command.h"
#include "cli/config.h"
#include "cli/record_session.h"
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

LiveTarget target_of(const Arguments& arguments) {
  const int given = int{arguments.has("--pid")} + int{arguments.has("--cgroup")} +
                    int{arguments.has("--all")} + int{!arguments.trailing.empty()};
  if (given != 1) {
    throw UsageError(given == 0 ? "nothing to record" : "more than one kind of target was given",
                     "one of: dwell record -- COMMAND, -p PID, --cgroup PATH, -a");
  }
  if (arguments.has("--pid")) return LiveTarget::of_processes(arguments.ids("--pid"));
  if (const auto cgroup = arguments.text("--cgroup")) return LiveTarget::of_cgroup(*cgroup);
  if (arguments.has("--all")) return LiveTarget::of_machine();
  return LiveTarget::of_command(arguments.trailing);
}

int run(const Arguments& arguments) {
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
  options.tracepoints = tracepoints_of(arguments);
  if (!options.tracepoints.empty()) options.pipeline.queue_bytes = kTraceQueueBytes;
  LiveTarget target = target_of(arguments);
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
      {"--cgroup", "PATH", "Record a version 2 cgroup and those below it"},
      {"-a,--all", "", "Record the whole machine"},
      {"-d,--duration", "DURATION", "Stop recording after this long"},
      {"-F,--frequency", "HZ", "Samples a second for each thread, running or waiting (997)"},
      {"--min-wait", "DURATION", "Take no stacks of shorter waits; their total is [short waits]"},
      {"--keep-over", "DURATION", "Keep every wait this long, however far the period has widened"},
      {"--trace", "", "Also keep every switch, wake-up, system call, interrupt and block request"},
      tracepoint_option(),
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
                   {"sudo dwell record -a -d 5s --min-wait 1ms", "The whole machine"},
                   {"sudo dwell record --cgroup system.slice/nginx.service -F 99 --keep-over 50ms",
                    "A service at a low rate, with every stall"}},
      .run = run};
}

}  // namespace dwell
