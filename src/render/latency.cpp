#include "render/latency.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/pasted.h"
#include "base/json.h"
#include "base/text.h"
#include "render/names.h"
#include "render/numbers.h"
#include "render/page.h"
#include "render/table.h"

namespace dwell {
namespace {

constexpr std::size_t kMostNames = 8;

std::string whole(double count) { return with_commas(std::llround(count)); }

std::string zoom_command(const Latencies::Outlier& outlier, const LatencyCaptions& captions) {
  // Digits beyond a thousandth of the length only make the command longer.
  Nanos grain = 1;
  while (grain <= outlier.dur / 10'000) grain *= 10;
  constexpr Nanos kLatest = 2'000'000'000 * kSecond;
  const Nanos from = std::clamp<Nanos>(outlier.ts, 0, kLatest);
  const Nanos to = from + std::clamp<Nanos>(outlier.dur, 1, kLatest);
  // A request's submitter need not have waited for it, so its path would say little.
  const bool why = captions.has_wakers && outlier.tid && captions.kind != LatencyKind::block;
  return fmt::format(
      "dwell {} {}{} --from {} --to {}", why ? "why" : "report", file_word(captions.path),
      outlier.tid ? fmt::format(" --tid {}", *outlier.tid) : "", offset_word(from / grain * grain),
      offset_word((to + grain - 1) / grain * grain));
}

std::string percentile_table(const Latencies& latencies, const Terminal& terminal) {
  std::vector<Table::Column> columns{{""}, {"count", kRight}};
  for (const double percentile : kPercentiles) {
    columns.push_back({fmt::format("p{}", percentile), kRight});
  }
  columns.push_back({"max", kRight});
  Table table(columns);
  const auto add = [&](const Latencies::Summary& summary) {
    std::vector<std::string> cells{summary.name, whole(summary.count)};
    for (const Nanos length : summary.percentiles) cells.push_back(format_duration(length));
    cells.push_back(format_duration(summary.most));
    table.add(cells);
  };
  const std::size_t names = latencies.by_name.size();
  if (names > 1) add(latencies.all);
  for (std::size_t i = 0; i < std::min(names, kMostNames); ++i) add(latencies.by_name[i]);
  Page rest(terminal);
  if (names > kMostNames) {
    rest.paragraph(2, fmt::format("{} more with less time; choose with --name", names - kMostNames),
                   style::kFaint);
  }
  return table.text(terminal, 2) + rest.text();
}

// A round length without its zeros: "2 us".
std::string edge(Nanos length) {
  std::string text = format_duration(length);
  const std::size_t point = text.find('.');
  return point == std::string::npos ? text : text.erase(point, text.find(' ') - point);
}

std::string histogram(const Latencies& latencies, const Terminal& terminal) {
  const auto room = static_cast<double>(std::clamp<std::size_t>(Page(terminal).room(44), 8, 50));
  double tallest = 0;
  for (const Latencies::Bucket& bucket : latencies.buckets) {
    tallest = std::max(tallest, bucket.count);
  }
  Table table({{"from", kRight}, {"below", kRight}, {"count", kRight}, {"so far", kRight}, {""}});
  double sum = 0;
  Nanos previous = latencies.buckets.front().from;
  for (const Latencies::Bucket& bucket : latencies.buckets) {
    if (previous < bucket.from) table.add({edge(previous), edge(bucket.from), "0", "", ""});
    previous = bucket.below;
    sum += bucket.count;
    std::string bar;
    for (long i = std::lround(room * bucket.count / tallest); i > 0; --i) bar += "\u2588";
    // Rounded down, so that 100% means all.
    const double share = std::floor(1e4 * sum / latencies.all.count + 1e-6) / 100;
    table.add({edge(bucket.from), edge(bucket.below), whole(bucket.count),
               fmt::format("{:.2f}%", share), bar.empty() ? "\u258f" : bar});
  }
  return table.text(terminal, 2);
}

std::string outlier_text(const Latencies::Outlier& outlier, const LatencyCaptions& captions,
                         const Terminal& terminal) {
  std::string words = outlier.name;
  if (!outlier.function.empty()) words += " in " + fit_name(outlier.function, 48);
  if (outlier.tid) words += fmt::format(", thread {} ({})", outlier.thread, *outlier.tid);
  words += ", at " + format_duration(outlier.ts) + (outlier.unfinished ? ", unfinished" : "");
  Page page(terminal);
  page.line({{fmt::format("{:>9}  ", format_duration(outlier.dur)), style::kStrong},
             {words.substr(words.find_first_not_of(", "))}});
  // Never cut or broken, or it could not be pasted.
  return page.text() + "           " +
         terminal.paint(style::kFaint, printable(zoom_command(outlier, captions))) + "\n";
}

void write_summary(JsonWriter& json, const Latencies::Summary& summary) {
  json.field("count", summary.count).field("min_ns", summary.least).field("mean_ns", summary.mean);
  for (std::size_t i = 0; i < kPercentiles.size(); ++i) {
    std::string key = fmt::format("p{}_ns", kPercentiles.at(i));
    std::erase(key, '.');
    json.field(key, summary.percentiles.at(i));
  }
  json.field("max_ns", summary.most);
}

std::optional<std::string> unless_empty(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

}  // namespace

std::string latency_count(const Latencies& latencies, LatencyKind kind) {
  constexpr std::array kNouns{"wait",      "run-queue delay", "system call",
                              "interrupt", "block request",   "event"};
  return (latencies.estimated ? "about " : "") +
         counted(std::llround(latencies.all.count), kNouns.at(static_cast<std::size_t>(kind)));
}

std::string latency_text(const Latencies& latencies, const LatencyCaptions& captions,
                         const Terminal& terminal) {
  Page head(terminal);
  const std::string subject =
      fmt::format("{}{}: {}", captions.path, captions.filters.empty() ? "" : " " + captions.filters,
                  latency_count(latencies, captions.kind));
  if (latencies.by_name.empty()) return printable(subject) + "\n";
  head.paragraph(0,
                 fmt::format("{}, median {}, longest {}", subject,
                             format_duration(latencies.all.percentiles[0]),
                             format_duration(latencies.all.most)),
                 style::kStrong);
  if (!captions.caveat.empty()) head.paragraph(0, captions.caveat, style::kFaint);
  std::string text = head.text() + "\n" + percentile_table(latencies, terminal) + "\n" +
                     histogram(latencies, terminal);
  if (latencies.outliers.empty()) return text;
  Page title(terminal);
  title.line();
  title.line(
      {{"Longest", style::kHeading},
       {captions.idle_hidden ? " (without waits for work; --idle adds them)" : "", style::kFaint}});
  text += title.text();
  for (const Latencies::Outlier& outlier : latencies.outliers) {
    text += outlier_text(outlier, captions, terminal);
  }
  return text;
}

std::string latency_json(const Latencies& latencies, const LatencyCaptions& captions) {
  JsonWriter json;
  json.begin_object().field("estimated", latencies.estimated);
  if (latencies.by_name.empty()) {
    json.field("count", 0);
  } else {
    write_summary(json, latencies.all);
  }
  json.key("names").begin_array();
  for (const Latencies::Summary& summary : latencies.by_name) {
    write_summary(json.begin_object().field("name", summary.name), summary);
    json.end_object();
  }
  json.end_array().key("histogram").begin_array();
  for (const Latencies::Bucket& bucket : latencies.buckets) {
    json.begin_object().field("from_ns", bucket.from).field("below_ns", bucket.below);
    json.field("count", bucket.count).end_object();
  }
  json.end_array().key("outliers").begin_array();
  for (const Latencies::Outlier& outlier : latencies.outliers) {
    json.begin_object().field("ts", outlier.ts).field("dur", outlier.dur);
    json.field("name", unless_empty(outlier.name)).field("tid", outlier.tid);
    json.field("thread", unless_empty(outlier.thread));
    json.field("function", unless_empty(outlier.function)).field("unfinished", outlier.unfinished);
    json.field("command", zoom_command(outlier, captions)).end_object();
  }
  return json.end_array().end_object().take();
}

}  // namespace dwell
