#include "analysis/needs.h"
#include "base/messages.h"
#include "base/shell.h"
#include "cli/listing.h"
#include "cli/pager.h"
#include "cli/standard_output.h"
#include "render/syscalls.h"

namespace dwell {
namespace {

constexpr long kRowsOnAScreen = 12;

// The calls of as many names as a plot has colours.
std::string heaviest_calls(bool every_call) {
  const std::string calls = every_call
                                ? "SELECT ts, dur, dur AS weight, name FROM syscall_rows JOIN "
                                  "syscall_names USING (name_id)"
                                : "FROM syscall_samples";
  return "WITH calls AS NOT MATERIALIZED (" + calls + R"()
      SELECT ts, dur, weight, name AS series FROM calls
      WHERE name IN (SELECT name FROM calls WHERE name NOT IN (FROM excluded_calls)
                     GROUP BY name ORDER BY sum(weight) DESC LIMIT 7))";
}

// Millions of calls take seconds to draw, and their samples hold every long one.
void plot_calls(const Reading& reading, const SyscallReport& report, const std::string& path) {
  constexpr double kMostDrawn = 500'000;
  double calls = 0;
  for (const SyscallReport::Name& name : report.names) calls += name.calls.count;
  const bool every_call = report.traced && calls <= kMostDrawn;
  const char* title = every_call      ? "System calls"
                      : report.traced ? "System calls, the short ones sampled"
                                      : "Waits within system calls";
  plot_lengths(reading, heaviest_calls(every_call), title, path);
}

int run_syscalls(const Arguments& arguments) {
  const std::optional<std::string> plot = plot_path(arguments);
  const std::size_t most = most_rows(arguments, kRowsOnAScreen);
  const Reading reading = open_reading(arguments, Losses::listed);
  const Recording& recording = reading.recording;
  need_in_import(recording, "syscalls", {TraceEvents::syscalls});
  if (!is_trace(recording)) {
    warn(recording.path() +
             " has no entries and exits of system calls, so it shows only the waits within them, "
             "without results or errors",
         record_command_with(recording, "--trace"));
  }
  const SyscallReport report =
      find_syscalls(recording, reading.selection, listed_names(arguments, "--exclude"), most);
  if (plot) plot_calls(reading, report, *plot);
  if (plot == "-") return 0;
  const Profile profile(recording, Detail::function, /*find_idle=*/false);
  if (wants_json(arguments)) {
    write_stdout(syscalls_json(profile, report));
  } else {
    Listing listing = listing_of(reading);
    for (const std::string& names : arguments.all("--exclude")) {
      listing.filters +=
          (listing.filters.empty() ? "--exclude " : " --exclude ") + shell_word(names);
    }
    page_to_stdout(syscalls_text(listing, profile, report, most));
  }
  return 0;
}

}  // namespace

Command syscalls_command() {
  return {
      .name = "syscalls",
      .summary = "Show system calls by name and by caller, and list the slow ones",
      .description =
          "By name, with exact counts, percentiles and errors, the share of the time that ran on a "
          "CPU, and how many calls moved to another. By caller, under the innermost function of "
          "the program's own; short calls' stacks are sampled. With --min-wait, the slow calls "
          "come first, with their backtraces.\n\n"
          "It needs a recording made with --trace. Any other shows only the waits within calls.",
      .options = listing_options(
          {{"--exclude", "NAME[,NAME]", "Leave out the calls with these names.", {}, true}},
          "the calls' lengths over time"),
      .examples = {{"dwell syscalls", "Sum up the calls in recording.dwell."},
                   {"dwell syscalls --min-wait 50ms --exclude poll,futex",
                    "List the slow calls, other than those that are meant to wait."},
                   {"dwell syscalls -o calls.svg", "Plot how long they took."}},
      .run = run_syscalls,
  };
}

}  // namespace dwell
