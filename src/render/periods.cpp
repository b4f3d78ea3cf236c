#include "render/periods.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "analysis/pasted.h"
#include "base/text.h"
#include "render/names.h"
#include "render/numbers.h"

namespace dwell {
namespace {

// To the microsecond, without trailing zeros.
std::string seconds(Nanos ts) { return offset_word(ts / kMicrosecond * kMicrosecond); }

std::string when(const Period& period) {
  return fmt::format("{} at {:.3f} s", format_duration(period.dur),
                     static_cast<double>(period.ts) / kSecond);
}

}  // namespace

void write_trace_origin(const Recording& recording, const std::string& filters, Page& page) {
  const std::string target = recording.meta("target").value_or("");
  page.line({{recording.path(), style::kStrong}, {target.empty() ? "" : ": " + target}});
  if (!filters.empty()) page.paragraph(0, "Selected: " + filters);
  const Nanos lost = recording.query("SELECT sum(dur) FROM trace_gaps").integer(0, 0);
  if (lost == 0) return;
  page.paragraph(0,
                 "Lost: the events of " + format_duration(lost) +
                     " of CPU time, in which a CPU counts as busy and its requests are missing",
                 style::kWarning);
}

void write_periods(std::size_t indent, const std::vector<Period>& periods, std::string_view noun,
                   std::string_view plural, Page& page) {
  constexpr std::size_t kMostListed = 4;
  std::string head = counted(static_cast<std::int64_t>(periods.size()), noun, plural);
  if (periods.size() > 1) head += ", " + format_duration(total_of(periods)) + " in all";
  std::string list = ": " + when(periods.front());
  for (std::size_t i = 1; i < periods.size(); ++i) {
    const std::string next = ", " + when(periods[i]);
    const bool fits =
        i < kMostListed && head.size() + list.size() + next.size() + 3 <= page.room(indent);
    list += fits ? next : ", …";
    if (!fits) break;
  }
  page.line({{std::string(indent, ' ')}, {head, style::kStrong}, {list}});
}

void write_activity(const std::string& lead, const Activity& activity, std::string_view usual_state,
                    Page& page) {
  std::string doing = activity.state == usual_state ? "" : activity.state;
  if (!activity.call.empty()) doing += (doing.empty() ? "in " : " in ") + activity.call;
  if (!doing.empty()) doing += "  ";
  std::string threads = activity.thread_names;
  if (activity.threads > 1) threads = with_commas(activity.threads) + " × " + threads;
  threads = "  [" + threads + "]";
  // The threads give way to the function and its caller, and further callers to the threads.
  std::string least = lead + doing + " ← …";
  for (std::size_t i = 0; i < std::min<std::size_t>(activity.stack.size(), 2); ++i) {
    least += (i > 0 ? " ← " : "") + abbreviate(activity.stack[i], 0);
  }
  if (!page.fits(0, least + threads)) threads.clear();
  const std::size_t room = page.room(display_width(printable(lead + doing + threads)));
  const std::string stack = activity.stack.empty()
                                ? "(no sample)"
                                : join_within({activity.stack.begin(), activity.stack.end()}, " ← ",
                                              room, Last::if_it_fits);
  page.line({{lead},
             {doing, style::of(state_named(activity.state).value_or(State::unknown))},
             {stack},
             {threads, style::kFaint}});
}

std::string zoom_command(const Recording& recording, std::string_view command, Period period) {
  return fmt::format("{} --from {} --to {}", command_on(command, recording.path()),
                     seconds(period.ts), seconds(period.ts + period.dur + kMicrosecond - 1));
}

std::vector<Period> append_heaviest(const std::vector<Block>& blocks, std::size_t lines,
                                    Page& page) {
  std::vector<std::size_t> chosen(blocks.size());
  std::iota(chosen.begin(), chosen.end(), 0);
  std::stable_sort(chosen.begin(), chosen.end(), [&](std::size_t a, std::size_t b) {
    return total_of(blocks[a].periods) > total_of(blocks[b].periods);
  });
  std::size_t used = 0;
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    used += blocks[chosen[i]].page.lines();
    if (i > 0 && used > lines) chosen.resize(i);
  }
  std::sort(chosen.begin(), chosen.end());
  std::vector<Period> shown;
  for (const std::size_t i : chosen) {
    page.append(blocks[i].page);
    shown.insert(shown.end(), blocks[i].periods.begin(), blocks[i].periods.end());
  }
  return shown;
}

void write_json(JsonWriter& json, std::string_view key, const std::vector<Period>& periods) {
  json.key(key).begin_array();
  for (const Period& period : periods) {
    json.begin_object().field("ts", period.ts).field("dur", period.dur).end_object();
  }
  json.end_array();
}

void write_json(JsonWriter& json, std::string_view key, const std::vector<Activity>& activities) {
  const auto text_or_null = [&](std::string_view name, const std::string& text) {
    text.empty() ? json.key(name).null() : json.field(name, text);
  };
  json.key(key).begin_array();
  for (const Activity& activity : activities) {
    json.begin_object().field("ns", activity.ns);
    if (activity.cpus > 0) json.field("cpus", activity.cpus);
    text_or_null("state", activity.state);
    text_or_null("syscall", activity.call);
    json.field("threads", activity.threads);
    text_or_null("thread_names", activity.thread_names);
    json.key("frames").begin_array();
    for (std::size_t i = activity.stack.size(); i-- > 0;) json.value(activity.stack[i]);
    json.end_array().end_object();
  }
  json.end_array();
}

Plot plot_over(const std::vector<Period>& windows, const std::vector<Period>& marked) {
  const auto stretch_of = [](const Period& period) {
    return Stretch{static_cast<double>(period.ts), static_cast<double>(period.ts + period.dur)};
  };
  Plot plot{.x = {.label = "time",
                  .unit = Unit::time,
                  .least = stretch_of(windows.front()).from,
                  .most = stretch_of(windows.back()).to}};
  for (std::size_t i = 0; i < std::min<std::size_t>(marked.size(), kMostExamined); ++i) {
    plot.marked.push_back(stretch_of(marked[i]));
  }
  std::sort(plot.marked.begin(), plot.marked.end(),
            [](const Stretch& a, const Stretch& b) { return a.from < b.from; });
  return plot;
}

}  // namespace dwell
