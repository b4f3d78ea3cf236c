#include "cli/fleet/inquiry.h"

#include <unistd.h>

#include "base/messages.h"
#include "base/shell.h"
#include "cli/moment.h"
#include "cli/pager.h"
#include "cli/standard_output.h"
#include "fleet/scope.h"

namespace dwell {
namespace {

std::vector<Option> fleet_filters() {
  return {
      {"--match",
       "KEY=VALUE",
       "Only uploads with this label; != for those without. Values of one key are alternatives.",
       {},
       true},
      {"--since", "DURATION", "Only the latest time, such as 24h. Default: all that is kept."},
      {"--from", "TIME", "Only time after this date and time, or time of day."},
      {"--to", "TIME", "Only time before this one."},
      {"--state", "STATE[,STATE]", "Only time in these states.", {}, true},
      {"--min-wait", "DURATION", "Only waits this long."},
      {"--stack", "ID", "Only this stack.", {}, true},
      {"--event", "NAME", "Only this event of pushed profiles. Default: wall time."}};
}

std::string as_typed(const Arguments& arguments, const std::vector<Option>& options) {
  std::string text;
  for (const Option& option : options) {
    for (const std::string& value : arguments.all(option.names)) {
      text += " " + option.names + (option.value.empty() ? "" : " " + shell_word(value));
    }
  }
  return text;
}

// A time of day is the first such after `earliest`.
Nanos moment_of(const std::string& text, const std::string& option, Nanos earliest) {
  if (text.find(':') == std::string::npos) {
    throw UsageError(option + ": '" + text + "' is not a time",
                     "14:05, or '2025-03-01 14:05'; for the latest hour, --since 1h");
  }
  return earliest + parse_moment(text, option, {earliest, kDay});
}

}  // namespace

std::vector<Option> with_fleet_filters(std::vector<Option> own) {
  for (Option& option : fleet_filters()) own.push_back(std::move(option));
  return with_server_options(std::move(own));
}

std::vector<Option> with_list_options(std::vector<Option> own) {
  own.push_back({"--idle", "", "Include the waits for work in the sums."});
  own.push_back({"--top,--limit", "N", "List this many."});
  own.push_back({"--format", "FORMAT", "Print text (the default) or json.", {"text", "json"}});
  return with_fleet_filters(std::move(own));
}

Inquiry::Inquiry(const Arguments& arguments)
    : arguments_(arguments),
      client_(connection_of(arguments)),
      captions_{terminal_of(STDOUT_FILENO),
                as_typed(arguments, fleet_filters()) + as_typed(arguments, {{"--idle"}}),
                as_typed(arguments, with_server_options({})), format_moment} {
  for (const char* name : {"match", "stack", "event"}) pass(name);
  for (const std::string& states : arguments.all("--state")) {
    parameters["states"] += (parameters["states"].empty() ? "" : ",") + states;
  }
  if (const auto since = arguments.duration("--since"))
    parameters["since"] = std::to_string(*since);
  if (const auto least = arguments.duration("--min-wait"))
    parameters["min_wait"] = std::to_string(*least);
  Nanos moment = realtime_now() - kDay;
  for (const std::string name : {"from", "to"}) {
    const auto text = arguments.text("--" + name);
    if (!text) continue;
    moment = moment_of(*text, "--" + name, moment);
    parameters[name] = std::to_string(moment);
  }
  if (arguments.has("--idle")) parameters["idle"] = "1";
}

void Inquiry::pass(const std::string& name) {
  const bool is_match = name == "match" || name == "before" || name == "after";
  for (const std::string& value : arguments_.all("--" + name)) {
    if (is_match) fleet::LabelMatch::parse(value);
    std::string& list = parameters[name];
    if (!list.empty()) list += ',';
    for (const char letter : value) {
      list += is_match && letter == ','   ? "%2C"
              : is_match && letter == '%' ? "%25"
                                          : std::string(1, letter);
    }
  }
}

Json Inquiry::ask(const std::string& route) {
  try {
    body_ = client_.ask(route, parameters);
  } catch (const upload::Declined& error) {
    if (error.status() == 400) throw UsageError(error.what(), error.remedy());
    throw;
  }
  const std::optional<Json> answer = Json::parse(body_);
  if (!answer)
    throw Error(client_.url().text() + " does not answer as a dwell server",
                "the URL that dwell server printed");
  if ((*answer)["hosts"].text() == "0") {
    warn(captions_.filters.empty() ? "the server has no uploads yet"
                                   : "no upload matches" + captions_.filters,
         captions_.filters.empty()
             ? "dwell agent, or dwell push; an agent's first comes after its --interval"
         : parameters.contains("since") || parameters.contains("from")
             ? "a longer period, which must hold an upload's start; or dwell fleet labels" +
                   captions_.server
             : "dwell fleet labels" + captions_.server);
  }
  return *answer;
}

int Inquiry::print(const std::string& route, int rows,
                   std::string (*text_of)(const Json&, const fleet::Captions&)) {
  const bool json = arguments_.text("--format") == "json";
  if (!json || arguments_.has("--limit")) {
    parameters["limit"] =
        std::to_string(arguments_.integer("--limit", 1, 1'000'000).value_or(rows));
  }
  const Json answer = ask(route);
  json ? write_stdout(body_) : page_to_stdout(text_of(answer, captions_));
  return 0;
}

}  // namespace dwell
