#include "render/syscalls.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/shell.h"
#include "render/names.h"
#include "render/numbers.h"

namespace dwell {
namespace {

using Slow = SyscallReport::Slow;

std::string errors_text(const SyscallReport::Name& name) {
  std::string text;
  for (const auto& [error, count] : name.errors) {
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", with_commas(count), error);
  }
  return text;
}

void add_names(const Listing& listing, const SyscallReport& report, std::size_t most, Page& page) {
  Spread all;
  Table table(spread_columns("total", "calls", {{"on CPU", kRight}, {"moved", kRight}, {"name"}}));
  for (std::size_t i = 0; i < report.names.size(); ++i) {
    const SyscallReport::Name& name = report.names[i];
    all.ns += name.calls.ns;
    all.count += name.calls.count;
    if (i >= most) continue;
    table.add(spread_cells(name.calls,
                           {report.has_cpu_time ? format_share(name.cpu_ns, name.calls.ns) : "-",
                            with_commas(name.moved),
                            name.name + (name.errors.empty() ? "" : ": " + errors_text(name))}));
  }
  add_heading("By name", counted(std::llround(all.count), "call") + ", " + format_duration(all.ns),
              page);
  listing.add_table(table, page);
  add_remainder(static_cast<std::int64_t>(report.names.size()), most, page);

  // A call that fails is quick, so it is seldom among those with the most time.
  std::string failed;
  for (std::size_t i = most; i < report.names.size(); ++i) {
    const SyscallReport::Name& name = report.names[i];
    if (name.errors.empty()) continue;
    failed += (failed.empty() ? "Errors in those: " : "; ") + name.name + " " + errors_text(name);
  }
  if (!failed.empty()) page.paragraph(2, failed);
}

// The function, and as much as helps of the program's own that led to it.
std::string caller_text(const Profile& profile, const SyscallReport::Caller& caller,
                        std::size_t room) {
  constexpr std::size_t kMostOuter = 2;
  constexpr std::size_t kLongestName = 40;
  std::string text = fit_name(caller.function, std::max(room, kLongestName / 2));
  if (!caller.source.empty()) text += " (" + caller.source + ")";
  const Profile::Stack stack = profile.stack(caller.path_id);
  bool outside = false;
  for (std::size_t i = stack.size(), shown = 0; i-- > 0 && shown < kMostOuter;) {
    const Profile::Frame& frame = profile.frame(stack[i]);
    if (profile.text(frame.name) == caller.function) {
      outside = true;
    } else if (outside && frame.kind == FrameKind::own) {
      text += " ← " + fit_name(profile.text(frame.name), kLongestName);
      ++shown;
    }
  }
  return text;
}

void add_callers(const Listing& listing, const Profile& profile, const SyscallReport& report,
                 Page& page) {
  if (report.callers.empty()) return;
  add_heading(report.traced ? "By caller" : "Waits within calls, by caller",
              "~ marks an estimate from samples", page);
  Table table(spread_columns("total", report.traced ? "calls" : "waits", {{"name and caller"}}));
  for (const SyscallReport::Caller& caller : report.callers) {
    const std::string errors =
        caller.errors > 0 ? " (" + format_count(caller.errors, caller.calls.estimated) + " failed)"
                          : "";
    constexpr std::size_t kNumbers = 46;  // About the width of a row before the name.
    const std::string call = caller.name + errors + " ← ";
    const std::size_t room = page.room(kNumbers + display_width(call));
    table.add(spread_cells(caller.calls, {call + caller_text(profile, caller, room)}));
  }
  listing.add_table(table, page);
  add_remainder(report.all_callers, report.callers.size(), page);
}

// Small numbers are counts and descriptors, and large ones addresses.
std::string register_text(std::uint64_t value) {
  constexpr std::int64_t kLargestCount = 1 << 24;
  const std::int64_t number = value == UINT32_MAX ? -1 : static_cast<std::int64_t>(value);
  return number > -kLargestCount && number < kLargestCount ? std::to_string(number)
                                                           : fmt::format("{:#x}", value);
}

std::string call_text(const Slow& call) {
  if (!call.details) return call.name;
  const Slow::Details& details = *call.details;
  std::string text = call.name + "(";
  for (std::size_t i = 0; i < 3; ++i) text += register_text(details.arguments.at(i)) + ", ";
  text += "…)";
  if (!details.result) return text + " did not return";
  return text + " = " + (details.error.empty() ? register_text(*details.result) : details.error);
}

void add_slow_call(const Slow& call, Page& page) {
  std::string notes = fmt::format("at {} in {} {}", format_offset(call.ts), call.thread, call.tid);
  if (call.details) {
    notes += ", " + format_duration(call.details->cpu_ns) + " on CPU";
    if (call.details->moved) notes += ", moved";
    if (call.details->clipped) notes += ", clipped";
  }
  const std::string length = fmt::format("{:>9}  ", format_duration(call.dur));
  const std::string text = call_text(call);
  const bool fits = page.fits(length.size() + 2, text + notes);
  page.line({{length, style::kStrong}, {text}, {fits ? "  " + notes : "", style::kFaint}});
  if (!fits) page.paragraph(length.size() + 2, notes, style::kFaint);
}

// Calls from one place share their backtrace.
void add_slow(const Profile& profile, const SyscallReport& report, Page& page) {
  constexpr std::size_t kIndent = 11;
  add_heading(report.traced ? "Slow calls" : "Slow waits within calls",
              with_commas(report.all_slow), page);
  std::vector<std::optional<std::int64_t>> paths;
  for (const Slow& call : report.slow) {
    if (std::count(paths.begin(), paths.end(), call.path_id) == 0) paths.push_back(call.path_id);
  }
  for (const std::optional<std::int64_t>& path : paths) {
    for (const Slow& call : report.slow) {
      if (call.path_id == path) add_slow_call(call, page);
    }
    page.paragraph(kIndent, path ? backtrace(profile, *path) : "[not sampled, so no backtrace]");
  }
  add_remainder(report.all_slow, report.slow.size(), page);
}

std::vector<std::string> next_steps(const Listing& listing, const SyscallReport& report) {
  if (!report.slow.empty()) {
    const Slow& worst = report.slow.front();
    return {listing.command(
        "report", fmt::format("--tid {} {}", worst.tid, time_filters(worst.ts, worst.dur)))};
  }
  if (report.callers.empty()) return {};
  const SyscallReport::Caller& top = report.callers.front();
  Nanos least = kMicrosecond;
  while (least <= top.calls.p99 / 10) least *= 10;
  const std::string filters = listing.filters.empty() ? "" : listing.filters + " ";
  const std::string wait = least < kMillisecond ? fmt::format("{}us", least / kMicrosecond)
                                                : fmt::format("{}ms", least / kMillisecond);
  return {listing.command("syscalls", filters + "--min-wait " + wait),
          listing.command("syscalls", filters + "--exclude " + shell_word(top.name))};
}

void add_slow_json(const Profile& profile, const Slow& call, JsonWriter& json) {
  json.begin_object()
      .field("name", call.name)
      .field("ts", call.ts)
      .field("dur", call.dur)
      .field("tid", call.tid)
      .field("thread", call.thread);
  if (call.details) {
    const Slow::Details& details = *call.details;
    json.key("args").begin_array();
    for (const std::uint64_t argument : details.arguments) json.value(argument);
    json.end_array()
        .field("ret", details.result)
        .field("error", details.error.empty() ? std::nullopt : std::optional(details.error))
        .field("cpu_ns", details.cpu_ns)
        .field("moved", details.moved)
        .field("clipped", details.clipped);
  }
  if (call.path_id) {
    add_frames(profile, *call.path_id, json.key("frames"));
  } else {
    json.key("frames").null();
  }
  json.end_object();
}

}  // namespace

std::string syscalls_text(const Listing& listing, const Profile& profile,
                          const SyscallReport& report, std::size_t most) {
  Page page = listing.begin();
  if (report.names.empty() && report.callers.empty()) {
    page.line();
    page.paragraph(0, report.traced ? "No system call matches." : "No wait within a call matches.",
                   style::kStrong);
  }
  if (!report.slow.empty()) add_slow(profile, report, page);
  if (!report.names.empty()) add_names(listing, report, most, page);
  if (report.short_calls > 0) {
    page.paragraph(2, "[short waits] in the other calls: " + format_duration(report.short_calls));
  }
  add_callers(listing, profile, report, page);
  return page.text() + dig_in(next_steps(listing, report), listing.terminal);
}

std::string syscalls_json(const Profile& profile, const SyscallReport& report) {
  JsonWriter json;
  json.begin_object().field("traced", report.traced).key("by_name").begin_array();
  for (const SyscallReport::Name& name : report.names) {
    add_fields(name.calls, json.begin_object().field("name", name.name));
    json.field("cpu_ns", name.cpu_ns).field("moved", name.moved).key("errors").begin_object();
    for (const auto& [error, count] : name.errors) json.field(error, count);
    json.end_object().end_object();
  }
  json.end_array().field("caller_count", report.all_callers).key("by_caller").begin_array();
  for (const SyscallReport::Caller& caller : report.callers) {
    json.begin_object().field("name", caller.name).field("caller", caller.function);
    add_fields(caller.calls, json.field("source", caller.source));
    add_frames(profile, caller.path_id,
               json.field("errors", std::llround(caller.errors)).key("frames"));
    json.end_object();
  }
  json.end_array().field("slow_count", report.all_slow).key("slow").begin_array();
  for (const Slow& call : report.slow) add_slow_json(profile, call, json);
  return json.end_array().field("short_calls_ns", report.short_calls).end_object().take();
}

}  // namespace dwell
