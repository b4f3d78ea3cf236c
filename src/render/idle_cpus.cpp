#include "render/idle_cpus.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "render/numbers.h"
#include "render/periods.h"

namespace dwell {
namespace {

constexpr std::size_t kIdleLines = 24;

std::string lead(std::string_view label, const std::string& amount) {
  return fmt::format("  {:<9}{:>4} ", label, amount);
}

// The mean number of CPUs or threads.
std::string mean_of(Nanos ns, Nanos dur) {
  return fmt::format("{:.1f}", static_cast<double>(ns) / static_cast<double>(dur));
}

// Less would be printed as 0.0.
bool is_notable(Nanos ns, Nanos dur) { return ns > dur / 20; }

// Returns whether it wrote anything.
bool write_threads(std::string_view state, const std::vector<Activity>& activities, Nanos dur,
                   std::size_t most, Page& page) {
  Nanos rest = total_of(activities);
  if (!is_notable(rest, dur)) return false;
  for (std::size_t i = 0; i < std::min(activities.size(), most); ++i) {
    if (i > 0 && !is_notable(activities[i].ns, dur)) break;
    write_activity(lead(i == 0 ? state : "", mean_of(activities[i].ns, dur)), activities[i], state,
                   page);
    rest -= activities[i].ns;
  }
  if (is_notable(rest, dur)) page.line({{lead("", mean_of(rest, dur))}, {"elsewhere"}});
  return true;
}

void write_causes(const IdleGroup& group, std::size_t most, Page& page) {
  std::string calls;
  for (const auto& [call, cpus] : group.cpus_by_call) {
    calls += fmt::format("{}{} in {}", calls.empty() ? ": " : ", ", cpus,
                         call.empty() ? "no call" : call);
  }
  page.line({{lead("idle", std::to_string(group.idle_cpus))},
             {group.idle_cpus == 1 ? "CPU" : "CPUs"},
             {calls, style::kStrong}});
  for (const Activity& cause : group.causes) {
    if (cause.cpus == 0) continue;
    if (most-- == 0) break;
    const std::string count = lead("", std::to_string(cause.cpus));
    if (cause.threads == 0) {
      page.line({{count}, {"on which no recorded thread had run"}});
    } else {
      write_activity(count, cause, "sleeping", page);
    }
  }
}

Block block_of(const IdleGroup& group, std::size_t most, const Page& like) {
  Block block{like.blank_copy(), group.stretches};
  Page& page = block.page;
  const Nanos dur = total_of(group.stretches);
  page.line();
  write_periods(0, group.stretches, "stretch", "stretches", page);
  const bool ran = write_threads("running", group.running, dur, most - 1, page);
  if (is_notable(group.others_ns, dur)) {
    page.line({{lead(ran ? "" : "running", mean_of(group.others_ns, dur))}, {"other tasks"}});
  } else if (!ran) {
    page.line({{lead("running", "")}, {group.running.empty() ? "nothing" : "next to nothing"}});
  }
  write_causes(group, most, page);
  if (!write_threads("runnable", group.runnable, dur, most - 1, page)) {
    const Nanos ns = total_of(group.runnable);
    page.line({{lead("runnable", "")},
               {ns == 0 ? "nothing" : "next to nothing (" + format_duration(ns) + ")"}});
  }
  return block;
}

void write_summary(const IdleCpus& idle, Page& page) {
  const Nanos whole = total_of(idle.windows);
  const std::string limit = fmt::format("{} of {}", idle.most_busy, counted(idle.cpus, "CPU"));
  if (idle.stretches.empty()) {
    page.paragraph(0, fmt::format("No stretch in {} had at most {} busy. Other tasks count too.",
                                  format_duration(whole), limit));
    if (idle.most_busy + 1 < idle.cpus) {
      page.paragraph(0, fmt::format("--busy {} finds those with any CPU idle.", idle.cpus - 1));
    }
    return;
  }
  const Nanos total = total_of(idle.stretches);
  page.paragraph(
      0, fmt::format(
             "At most {} busy for {} of {} ({}), in {}.", limit, format_duration(total),
             format_duration(whole), format_share(total, whole),
             counted(static_cast<std::int64_t>(idle.stretches.size()), "stretch", "stretches")));
}

void write_group_json(JsonWriter& json, const IdleGroup& group) {
  json.field("idle_cpus", group.idle_cpus).key("calls").begin_array();
  for (const auto& [call, cpus] : group.cpus_by_call) {
    json.begin_object().field("syscall", call.empty() ? std::nullopt : std::optional(call));
    json.field("cpus", cpus).end_object();
  }
  json.end_array();
  write_json(json, "causes", group.causes);
  write_json(json, "running", group.running);
  write_json(json, "runnable", group.runnable);
  json.field("others_ns", group.others_ns);
}

}  // namespace

void write_idle_cpus(const Recording& recording, const IdleCpus& idle, bool each, Page& page) {
  constexpr std::size_t kClosingLines = 3;
  write_summary(idle, page);
  if (idle.stretches.empty()) return;
  std::vector<Block> blocks;
  for (const IdleGroup& group : each ? idle.examined : idle.groups) {
    blocks.push_back(block_of(group, each ? 10 : 3, page));
  }
  const std::size_t lines = kIdleLines - std::min(kIdleLines, page.lines() + kClosingLines);
  const std::vector<Period> shown =
      append_heaviest(blocks, each ? std::numeric_limits<std::size_t>::max() : lines, page);
  page.line();
  if (const auto rest = static_cast<std::int64_t>(idle.stretches.size() - shown.size())) {
    page.paragraph(0,
                   fmt::format("{}, {} in all{}", counted(rest, "other stretch", "other stretches"),
                               format_duration(total_of(idle.stretches) - total_of(shown)),
                               each ? "" : "; --each lists them"));
  }
  page.command(0, "Dig in: " + zoom_command(recording, "report", shown.front()));
}

std::string idle_cpus_json(const IdleCpus& idle) {
  JsonWriter json;
  json.begin_object().field("cpus", idle.cpus).field("most_busy", idle.most_busy);
  json.field("blip_ns", idle.blip).field("selected_ns", total_of(idle.windows));
  json.field("idle_ns", total_of(idle.stretches)).key("stretches").begin_array();
  for (std::size_t i = 0; i < idle.stretches.size(); ++i) {
    json.begin_object().field("ts", idle.stretches[i].ts).field("dur", idle.stretches[i].dur);
    if (i < idle.examined.size()) write_group_json(json, idle.examined[i]);
    json.end_object();
  }
  json.end_array().key("groups").begin_array();
  for (const IdleGroup& group : idle.groups) {
    write_json(json.begin_object(), "stretches", group.stretches);
    write_group_json(json, group);
    json.end_object();
  }
  return json.end_array().end_object().take();
}

Plot idle_cpus_plot(const Recording& recording, const IdleCpus& idle) {
  Plot plot = plot_over(idle.windows, idle.stretches);
  plot.title = "Busy CPUs";
  plot.subtitle = recording.meta("target").value_or(recording.path());
  plot.marked_label = fmt::format("at most {} busy", idle.most_busy);
  const Nanos from = idle.windows.front().ts;
  const Nanos to = idle.windows.back().ts + idle.windows.back().dur;
  plot.panels.push_back(query_panel(
      recording,
      fmt::format("SELECT greatest(ts, {0}) AS x, busy_cpus AS y FROM cpu_busy "
                  "WHERE ts < {1} AND ts + dur > {0} UNION ALL "
                  "SELECT {1}, busy_cpus FROM cpu_busy WHERE ts < {1} AND ts + dur >= {1}",
                  from, to),
      PlotKind::step, plot.x,
      {.label = "busy CPUs", .unit = Unit::count, .least = 0, .most = idle.cpus}));
  return plot;
}

}  // namespace dwell
