#include "cli/reading.h"
#include "cli/json_option.h"

#include <fmt/core.h>

#include <utility>

#include "analysis/needs.h"
#include "analysis/sampled_events.h"
#include "base/error.h"
#include "base/messages.h"
#include "base/shell.h"
#include "base/text.h"
#include "cli/busy_notice.h"
#include "cli/import_options.h"
#include "cli/moment.h"
#include "cli/standard_output.h"

namespace dwell {
namespace {

std::string state_names() {
  std::string names;
  for (const State state : kStates) names.append(names.empty() ? "" : ", ").append(name_of(state));
  return names;
}

std::vector<State> states_of(const Arguments& arguments) {
  std::vector<State> states;
  for (const std::string& name : listed_names(arguments, "--state")) {
    const std::optional<State> state = state_named(name);
    if (!state) {
      throw UsageError(fmt::format("--state: '{}' is not a state", name),
                       "one or more of " + state_names());
    }
    states.push_back(*state);
  }
  return states;
}

RecordedTime time_of(const Recording& recording) {
  const auto number = [&](const std::string& key) {
    const auto value = parse_integer<Nanos>(recording.meta(key).value_or(""));
    return value >= 0 && value <= kLargestTime ? value : std::nullopt;
  };
  return {number("start_realtime_ns"), number("duration_ns").value_or(0)};
}

void add_time_range(const Arguments& arguments, const Recording& recording, Selection& selection) {
  const auto moment = [&](const std::string& option) -> std::optional<Nanos> {
    if (!arguments.has(option)) return std::nullopt;
    return parse_moment(*arguments.text(option), option, time_of(recording));
  };
  selection.from = moment("--from");
  selection.to = moment("--to");
  if (selection.from && selection.to && *selection.from >= *selection.to) {
    throw UsageError("--to must come after --from",
                     "both count from the start of the recording: --from 2s --to 3s");
  }
}

std::vector<Option> filter_options() {
  return {
      {"-p,--pid", "PID[,PID]", "Only these processes.", {}, true},
      {"--tid", "TID[,TID]", "Only these threads.", {}, true},
      {"--thread", "REGEX", "Only threads in whose name the expression occurs."},
      {"--state", "STATE[,STATE]", "Only time in these states: " + state_names() + ".", {}, true},
      {"--from", "TIME",
       "Only time after this offset (1.5s), time of day (14:05:09) or date and time."},
      {"--to", "TIME", "Only time before this one."},
      {"--intervals", "QUERY", "Only the time that the query's rows cover: thread_id, ts, dur."},
      {"--min-wait", "DURATION", "Drop shorter waits; their total shows as [short waits]."},
      {"--no-kernel", "", "Hide kernel frames."},
      {"--event", "NAME", "Only this event of an imported profile, such as cycles or alloc_space."},
  };
}

std::string filters_as_typed(const Arguments& arguments) {
  std::string text;
  for (const Option& option : filter_options()) {
    const std::string name(split(option.names, ',').back());
    for (const std::string& value : arguments.all(name)) {
      text += (text.empty() ? "" : " ") + name;
      if (option.value.empty()) continue;
      text += " " + shell_word(value);
    }
  }
  return text;
}

}  // namespace

Option file_argument() {
  return {"FILE", "", "The recording, or whatever `dwell import` reads. Default: recording.dwell."};
}

std::vector<Option> with_filters(std::vector<Option> options) {
  for (Option& filter : filter_options()) options.push_back(std::move(filter));
  for (Option& place : import_options()) options.push_back(std::move(place));
  return options;
}

std::vector<Option> reading_options(std::vector<Option> own) {
  own.insert(own.begin(), file_argument());
  return with_filters(std::move(own));
}

std::vector<std::string> listed_names(const Arguments& arguments, const std::string& option) {
  std::vector<std::string> names;
  for (const std::string& list : arguments.all(option)) {
    for (const std::string_view name : split(list, ',')) names.emplace_back(trim(name));
  }
  return names;
}

Reading open_reading(const Arguments& arguments, Losses losses) {
  Selection selection{
      .pids = arguments.ids("--pid"),
      .tids = arguments.ids("--tid"),
      .thread = arguments.text("--thread"),
      .states = states_of(arguments),
      .intervals = arguments.text("--intervals"),
      .min_wait = arguments.duration("--min-wait"),
      .no_kernel = arguments.has("--no-kernel"),
      .event = arguments.text("--event"),
  };
  end_busy_notice();  // An import shows its own progress.
  ImportOptions imports = import_options_of(arguments);
  imports.warn_of_losses =
      losses == Losses::unlisted || wants_json(arguments) || !stdout_is_stderr();
  Recording recording = open_recording(arguments.text("FILE").value_or("recording.dwell"), imports);
  begin_busy_notice(recording.path());
  add_time_range(arguments, recording, selection);
  apply_selection(recording, selection);
  return {std::move(recording), std::move(selection), filters_as_typed(arguments)};
}

void explain_emptiness(const Reading& reading) {
  const Recording& recording = reading.recording;
  const Selection& selection = reading.selection;
  if (recording.query("FROM all_samples LIMIT 1").rows() == 0 && hit_events(recording).empty()) {
    warn(recording.path() + " holds no stacks",
         is_imported(recording) ? "dwell sql FILE 'SELECT name, count(*) FROM events GROUP BY name'"
                                : "record for longer, or at a higher rate with -F");
    return;
  }
  if (reading.filters.empty()) {
    warn(recording.path() + " holds no stack with a weight above zero");
    return;
  }
  std::string remedy;
  if (selection.from || selection.to) {
    const RecordedTime time = time_of(recording);
    remedy += "a time within the recording, which lasts " + format_duration(time.duration);
    remedy += time.start_realtime ? " from " + format_moment(*time.start_realtime) + "\n" : "\n";
  }
  if (selection.intervals) {
    remedy +=
        "intervals whose ts counts nanoseconds from the start of the recording, and whose "
        "thread_id is that of the table threads, not a tid\n";
  }
  if (!selection.states.empty()) {
    const Result states = recording.query(
        "SELECT string_agg(DISTINCT state, ',' ORDER BY state) FROM all_samples "
        "WHERE thread_id IN (SELECT thread_id FROM threads)");
    if (!states.is_null(0, 0)) remedy += fmt::format("--state {}\n", states.text(0, 0));
  }
  warn("no stack in " + recording.path() + " matches " + reading.filters, remedy);
}

}  // namespace dwell
