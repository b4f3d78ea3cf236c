#include "analysis/user_query.h"

#include <algorithm>
#include <cctype>

#include "analysis/needs.h"
#include "base/error.h"
#include "base/messages.h"

namespace dwell {
namespace {

bool has_word(const std::string& query, const std::string& word) {
  std::string words = " " + query + " ";
  std::transform(words.begin(), words.end(), words.begin(), [](unsigned char c) {
    return static_cast<char>(std::isalnum(c) != 0 || c == '_' ? std::tolower(c) : ' ');
  });
  return words.find(" " + word + " ") != std::string::npos;
}

}  // namespace

Result describe_query(const Recording& recording, const std::string& query) {
  try {
    return recording.query("DESCRIBE FROM query($1)", {query});
  } catch (const Error& error) {
    throw Error(error.what(), !error.remedy().empty()
                                  ? error.remedy()
                                  : "one SELECT; `dwell sql FILE .tables` lists what it can read");
  }
}

void explain_empty_query(const Recording& recording, const std::string& query) {
  using enum TraceEvents;
  const std::initializer_list<std::pair<std::string, TraceEvents>> views{
      {"spans", switches},      {"syscalls", syscalls}, {"idle_gaps", whole_cpus},
      {"cpu_busy", whole_cpus}, {"irqs", interrupts},   {"block_io", block}};
  for (const auto& [view, events] : views) {
    if (!has_word(query, view)) continue;
    need_trace(recording, "the query", "the events in " + view, {events});
  }
  if (has_word(query, "futex_wakes")) {
    need_trace(recording, "the query", "the events in futex_wakes", {switches, wakeups, syscalls});
  }
  if (has_word(query, "events") && recording.query("FROM event_rows LIMIT 1").rows() == 0) {
    throw Error("the query needs tracepoints, and " + recording.path() + " has no hit of any",
                record_command_with(recording, "-e SUBSYSTEM:EVENT"));
  }
}

bool reads_sampled_waits(const std::string& query) { return has_word(query, "waits"); }

void warn_if_unweighted(const std::string& query) {
  if (!reads_sampled_waits(query)) return;
  warn("short waits are sampled, so rows of `waits` alone undercount them",
       "select the column count too");
}

}  // namespace dwell
