#include "cli/record_session.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "base/error.h"
#include "base/messages.h"
#include "base/text.h"
#include "cli/record_output.h"
#include "os/machine.h"
#include "os/stop_signals.h"
#include "record/facts.h"
#include "record/tracepoints/recorder.h"

namespace dwell {
namespace {

constexpr Nanos kPollInterval = 10 * kMillisecond;
// Waking a hundred times a second would be half of the cost of a recording at a low rate.
constexpr Nanos kCalmPollInterval = 100 * kMillisecond;
constexpr Nanos kProgressInterval = 250 * kMillisecond;

void announce(const LiveTarget& target, const ChosenBackend& chosen,
              const SessionOptions& options) {
  const Backend& backend = *chosen.backend;
  std::string line = fmt::format("recording with {}", backend.name);
  if (!backend.blind_to.empty()) line += fmt::format(", which cannot see {}", backend.blind_to);
  if (chosen.obstacle) {
    line += fmt::format("; for more: {} ({} is out: {})", split(chosen.obstacle->remedy, '\n')[0],
                        backends().front().name, chosen.obstacle->cause);
  } else if (target.child() == nullptr && !options.duration) {
    line += "; Ctrl-C stops";
  }
  say(line);
  if (const std::optional<FlightOptions>& flight = options.flight) {
    say(fmt::format("keeping the last {} in memory; it is saved at the end, {}on: kill -USR1 {}",
                    format_duration(flight->last),
                    flight->trigger
                        ? "after a wait of " + format_duration(*flight->trigger) + ", and "
                        : "and ",
                    getpid()));
  }
  if (backend.name == "proc" && options.record.may_stop) {
    warn(
        "running threads are stopped briefly, so a large read or write may return short; "
        "--no-stop avoids that");
  }
}

// Until the target ends, the time is up, or a signal comes, which is returned.
std::optional<StopRequest> follow(LiveTarget& target, Recorder& recorder, RecordOutput& output,
                                  const SessionOptions& options) {
  const std::optional<Nanos> duration = options.duration;
  const Nanos start = monotonic_now();
  Nanos next_progress = start + kProgressInterval;
  while (!target.has_ended()) {
    if (const std::optional<StopRequest> request = take_stop_request()) return request;
    const Nanos now = monotonic_now();
    // The first polls are short, so that a brief command is not kept waiting.
    const Nanos interval = !options.flight && recorder.doze()
                               ? kCalmPollInterval
                               : std::clamp((now - start) / 2, kMillisecond, kPollInterval);
    const Nanos left = duration ? start + *duration - now : interval;
    if (left <= 0) break;
    if (now >= next_progress) {
      next_progress = now + kProgressInterval;
      show_progress(
          fmt::format("dwell: {}, {}", format_duration(now - start), counts(output.totals())));
    }
    recorder.poll(std::clamp(left, kMillisecond, interval));
    output.tick(recorder);
  }
  return std::nullopt;
}

std::string reason_for_end(LiveTarget& target, std::optional<StopRequest> request) {
  if (request) return fmt::format("SIG{}", sigabbrev_np(request->signal));
  return target.has_ended() ? "exit" : "duration";
}

// Like sudo, dwell passes on a signal that was sent to it alone; the terminal's reach the command
// by themselves.
void pass_on(std::optional<StopRequest> request, const Child& command) {
  if (request && !request->from_terminal) command.signal(request->signal);
}

int await_command(const Child& command) {
  let_stop_signals_kill(std::nullopt);
  const Nanos start = monotonic_now();
  for (bool told = false; !command.has_exited();) {
    pass_on(take_stop_request(), command);
    if (!told && monotonic_now() - start > kSecond / 2) {
      say(fmt::format("waiting for the command (pid {}) to exit", raw(command.pid())));
      told = true;
    }
    usleep(kPollInterval / kMicrosecond);
  }
  return command.exit_status();
}

}  // namespace

int record_session(LiveTarget& target, const SessionOptions& options) {
  // The command has been forked, so none of this reaches it.
  allow_many_open_files();
  catch_stop_signals();
  std::signal(SIGPIPE, SIG_IGN);
  Child* command = target.child();
  if (command != nullptr) std::signal(SIGQUIT, SIG_IGN);

  const std::unique_ptr<RecordOutput> output = open_output(options);
  ChosenBackend chosen =
      choose_backend_with(options.tracepoints, options.backend, options.record, output->sink());
  output->await_file();
  state_facts(output->sink(), target, *chosen.backend, options.record);
  chosen.recorder->start(target.target());
  const Nanos start = monotonic_now();
  if (command != nullptr) command->release();
  announce(target, chosen, options);

  try {
    const std::optional<StopRequest> request = follow(target, *chosen.recorder, *output, options);
    const std::string reason = reason_for_end(target, request);
    const Nanos end = chosen.recorder->stop();
    if (command != nullptr) pass_on(request, *command);
    // Naming can wait long for a download. A signal that merely comes twice must not cost the end.
    let_stop_signals_kill(2 * kSecond);
    show_progress("dwell: naming frames");
    output->finish(start, end, reason);
  } catch (const Error& error) {
    if (command == nullptr) throw;
    // The command keeps its terminal and runs to its end, whatever became of the recording.
    say(error.what(), error.remedy());
    chosen.recorder.reset();
    await_command(*command);
    return 1;
  }
  chosen.recorder.reset();
  return command != nullptr ? await_command(*command) : 0;
}

}  // namespace dwell
