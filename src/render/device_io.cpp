#include "render/device_io.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "analysis/needs.h"
#include "base/error.h"
#include "base/text.h"
#include "render/names.h"
#include "render/numbers.h"
#include "render/periods.h"
#include "render/table.h"

namespace dwell {
namespace {

constexpr int kCurveSteps = 200;

std::string rate_text(const DeviceIo& device, double rate) {
  const auto whole = static_cast<std::uint64_t>(std::llround(rate));
  return (device.bytes > 0 ? format_bytes(whole) : with_commas(whole)) + "/s";
}

// A step in which nothing moved is a dot, so that a pause differs from a trickle.
std::string sparkline(const std::vector<double>& values, double peak) {
  constexpr std::array kBars{"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  std::string text;
  for (const double value : values) {
    text += kBars.at(value > 0 ? std::max(1L, std::lround(value / peak * 8)) : 0);
  }
  return text;
}

void write_load(const Recording& recording, const IoSummary& summary, const DeviceIo& device,
                Page& page) {
  const Nanos whole = total_of(summary.windows);
  const std::string load = fmt::format("busy {} of {}; queue depth {:.1f} when busy, at most {}",
                                       format_share(device.busy_ns, whole), format_duration(whole),
                                       device.mean_depth, device.max_depth);
  const bool one_line = page.fits(0, device.name + ": " + load);
  page.line({{device.name, style::kHeading}, {one_line ? ": " + load : ""}});
  if (!one_line) page.paragraph(2, load);
  std::string moved = counted(device.requests, "request");
  if (device.bytes > 0) moved += ", " + format_bytes(device.bytes);
  const auto amount = static_cast<double>(device.bytes > 0 ? device.bytes : device.requests);
  moved += ", " + rate_text(device, amount * kSecond / static_cast<double>(whole));
  if (device.unrecorded_requests > 0) {
    moved += "; " + with_commas(device.unrecorded_requests) + " from the kernel or other tasks";
  }
  page.paragraph(2, moved);
  const auto steps = static_cast<int>(std::clamp<std::size_t>(page.room(20), 10, 60));
  const std::vector<double> rates = throughput_of(recording, summary, device, steps);
  const double peak = *std::max_element(rates.begin(), rates.end());
  page.line(
      {{"  " + sparkline(rates, peak)}, {"  peak " + rate_text(device, peak), style::kFaint}});
}

void write_latencies(const DeviceIo& device, Page& page) {
  if (device.latencies.empty()) return;
  std::vector<Table::Column> columns{{"latency"}};
  for (const char* title : {"requests", "p50", "p90", "p99", "max", "queued p99"}) {
    columns.push_back({title, Table::Align::right});
  }
  Table table(columns);
  for (const RequestLatencies& op : device.latencies) {
    table.add({op.op, with_commas(op.requests), format_duration(op.p50), format_duration(op.p90),
               format_duration(op.p99), format_duration(op.max),
               op.queue_p99 ? format_duration(*op.queue_p99) : "-"});
  }
  const std::string text = table.text({}, 2);
  for (const std::string_view line : split(text, '\n')) {
    if (!line.empty()) page.line({{std::string(line)}});
  }
}

Block block_of(const GapGroup& group, std::size_t most, const Page& like) {
  Block block{like.blank_copy(), group.gaps};
  write_periods(2, group.gaps, "gap", "gaps", block.page);
  const Nanos total = total_of(group.writers);
  for (std::size_t i = 0; i < std::min(group.writers.size(), most); ++i) {
    const Activity& activity = group.writers[i];
    if (i > 0 && percent(activity.ns, total) < 5) break;
    write_activity(fmt::format("    {:3.0f}% ", percent(activity.ns, total)), activity, "",
                   block.page);
  }
  if (group.writers.empty()) block.page.line({{"    no recorded writer was seen", style::kFaint}});
  return block;
}

void write_gaps(const IoSummary& summary, const DeviceIo& device, bool all, Page& page) {
  const std::string usual =
      device.usual_gap > 0 ? "; the usual gap is " + format_duration(device.usual_gap) : "";
  if (device.gaps.empty()) return page.paragraph(2, "No irregular gaps" + usual + ".");
  const Nanos total = total_of(device.gaps);
  page.paragraph(
      2,
      fmt::format("Idle for {} ({}) in {}{}.", format_duration(total),
                  format_share(total, total_of(summary.windows)),
                  counted(static_cast<std::int64_t>(device.gaps.size()), "irregular gap"), usual));
  std::vector<Block> blocks;
  blocks.reserve(device.groups.size());
  for (const GapGroup& group : device.groups) blocks.push_back(block_of(group, all ? 10 : 3, page));
  const std::vector<Period> shown = append_heaviest(
      blocks, all ? std::numeric_limits<std::size_t>::max() : 9 / summary.devices.size(), page);
  if (const auto rest = static_cast<std::int64_t>(device.gaps.size() - shown.size())) {
    page.paragraph(
        2, fmt::format("{}, {} in all{}", counted(rest, "other gap"),
                       format_duration(total - total_of(shown)), all ? "" : "; --all shows more"));
  }
}

void write_blind(const IoSummary& summary, bool in_full, Page& page) {
  if (summary.blind.empty()) return;
  std::vector<std::string_view> names;
  for (const BlindDevice& device : summary.blind) {
    names.emplace_back(device.name);
    if (in_full) page.paragraph(0, device.name + " cannot be observed: " + device.because + ".");
  }
  if (in_full) return;
  constexpr std::string_view kLead = "Cannot be observed (--all says why): ";
  page.line(
      {{std::string(kLead) + join_within(names, ", ", page.room(kLead.size()), Last::if_it_fits)}});
}

void write_device_json(JsonWriter& json, const IoSummary& summary, const DeviceIo& device) {
  json.field("device", device.name).field("requests", device.requests);
  json.field("unrecorded_requests", device.unrecorded_requests).field("bytes", device.bytes);
  json.field("busy_ns", device.busy_ns);
  json.field("utilisation", percent(device.busy_ns, total_of(summary.windows)) / 100);
  json.field("mean_depth", device.mean_depth).field("max_depth", device.max_depth);
  json.key("latencies").begin_array();
  for (const RequestLatencies& op : device.latencies) {
    json.begin_object().field("op", op.op).field("requests", op.requests).field("bytes", op.bytes);
    json.field("p50_ns", op.p50).field("p90_ns", op.p90).field("p99_ns", op.p99);
    json.field("max_ns", op.max).field("queue_p99_ns", op.queue_p99).end_object();
  }
  json.end_array().field("usual_gap_ns", device.usual_gap);
  write_json(json, "gaps", device.gaps);
  json.key("gap_groups").begin_array();
  for (const GapGroup& group : device.groups) {
    write_json(json.begin_object(), "gaps", group.gaps);
    write_json(json, "writers", group.writers);
    json.end_object();
  }
  json.end_array();
}

Panel throughput_panel(const Recording& recording, const IoSummary& summary, bool of_bytes) {
  Panel panel{PlotKind::step,
              {.label = "throughput", .unit = of_bytes ? Unit::byte_rate : Unit::rate, .least = 0}};
  const Period extent = summary.extent();
  for (const DeviceIo& device : summary.devices) {
    if (of_bytes && device.bytes == 0) continue;
    const std::vector<double> rates = throughput_of(recording, summary, device, kCurveSteps);
    Series& series = panel.series.emplace_back(Series{device.name});
    for (int i = 0; i <= kCurveSteps; ++i) {
      series.points.push_back(
          {static_cast<double>(extent.ts) + static_cast<double>(extent.dur) * i / kCurveSteps,
           rates[std::min(i, kCurveSteps - 1)]});
    }
  }
  return panel;
}

}  // namespace

void write_io(const Recording& recording, const IoSummary& summary, bool all, Page& page) {
  if (summary.unmatched) {
    page.paragraph(0, "Unmatched: " + counted(summary.unmatched->starts, "start") + " and " +
                          counted(summary.unmatched->ends, "end"));
  }
  if (summary.devices.empty()) {
    page.paragraph(0, summary.unmatched
                          ? "No start was followed by an end with the same key."
                          : "No block request was seen. Reads from the page cache, writes that are "
                            "not yet written back, and files on tmpfs reach no disk.");
    return write_blind(summary, true, page);
  }
  Period longest;
  for (const DeviceIo& device : summary.devices) {
    page.line();
    write_load(recording, summary, device, page);
    write_latencies(device, page);
    write_gaps(summary, device, all, page);
    if (!device.gaps.empty() && device.gaps[0].dur > longest.dur) longest = device.gaps[0];
  }
  page.line();
  write_blind(summary, all, page);
  if (import_lacks(recording, TraceEvents::switches)) {
    page.paragraph(0, "What the writers did needs context switches, and the file has none.");
  } else if (!is_trace(recording)) {
    page.paragraph(0, "What the writers did needs context switches: record with --trace too.");
  }
  page.command(0, longest.dur > 0 ? "Dig in: " + zoom_command(recording, "report", longest)
                                  : "Dig in: -o io.svg plots the curves");
}

std::string io_json(const Recording& recording, const IoSummary& summary) {
  JsonWriter json;
  json.begin_object().field("selected_ns", total_of(summary.windows)).key("devices").begin_array();
  for (const DeviceIo& device : summary.devices) {
    write_device_json(json.begin_object(), summary, device);
    json.key("throughput").begin_array();
    for (const double rate : throughput_of(recording, summary, device, kCurveSteps))
      json.value(rate);
    json.end_array().end_object();
  }
  json.end_array().key("blind").begin_array();
  for (const BlindDevice& device : summary.blind) {
    json.begin_object().field("device", device.name).field("because", device.because).end_object();
  }
  json.end_array();
  if (summary.unmatched) {
    json.field("unmatched_starts", summary.unmatched->starts);
    json.field("unmatched_ends", summary.unmatched->ends);
  }
  return json.end_object().take();
}

Plot io_plot(const Recording& recording, const IoSummary& summary) {
  if (summary.devices.empty()) {
    throw Error("there are no requests to plot", "the same command without -o, which says why");
  }
  const DeviceIo& busiest = summary.devices.front();
  const bool of_bytes = std::any_of(summary.devices.begin(), summary.devices.end(),
                                    [](const DeviceIo& device) { return device.bytes > 0; });
  Plot plot = plot_over(summary.windows, busiest.gaps);
  plot.title = summary.devices.size() == 1 ? busiest.name : "Devices";
  plot.subtitle = recording.meta("target").value_or(recording.path());
  plot.marked_label = "irregular gap" + (summary.devices.size() == 1 ? "" : " of " + busiest.name);
  plot.panels.push_back(query_panel(
      recording,
      fmt::format("SELECT ts + dur AS x, {} AS y, device AS series FROM io_requests "
                  "WHERE latency_ns IS NOT NULL",
                  of_bytes ? "bytes" : "1"),
      PlotKind::cumulative, plot.x, {"completed", of_bytes ? Unit::bytes : Unit::count}));
  plot.panels.push_back(throughput_panel(recording, summary, of_bytes));
  plot.panels.push_back(query_panel(
      recording,
      "SELECT ts AS x, depth AS y, device AS series FROM io_depth UNION ALL "
      "SELECT max(ts + dur), 0, device FROM io_depth GROUP BY device",
      PlotKind::step, plot.x, {.label = "queue depth", .unit = Unit::count, .least = 0}));
  return plot;
}

}  // namespace dwell
