#include "render/listing.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/pasted.h"
#include "base/text.h"
#include "render/names.h"
#include "render/numbers.h"

namespace dwell {

Page Listing::begin() const {
  Page page(terminal);
  const std::string target = overview.text("target");
  page.line({{overview.path, style::kStrong}, {target.empty() ? "" : ": " + target}});
  if (!filters.empty()) page.paragraph(0, "Selected: " + filters);
  for (const Loss& loss : overview.losses) {
    page.paragraph(0, fmt::format("Lost: {} ({})", loss.cause, with_commas(loss.count)),
                   style::kWarning);
    page.remedy(2, loss.remedy);
  }
  return page;
}

void Listing::add_table(const Table& table, Page& page) const {
  const std::string text = table.text({.width = terminal.width}, 2);
  std::string_view line_style = style::kStrong;
  for (const std::string_view line : split(text, '\n')) {
    if (!line.empty()) page.line({{std::string(line), line_style}});
    line_style = {};
  }
}

std::string Listing::command(std::string_view name, std::string_view rest) const {
  return fmt::format("dwell {} {}{}{}", name, file_word(overview.path), rest.empty() ? "" : " ",
                     rest);
}

void add_heading(const std::string& heading, const std::string& note, Page& page) {
  page.line();
  const std::string aside = note.empty() ? "" : " (" + note + ")";
  const bool fits = page.fits(0, heading + aside);
  page.line({{heading, style::kHeading}, {fits ? aside : ""}});
  if (!fits && !aside.empty()) page.paragraph(0, aside);
}

void add_remainder(std::int64_t all, std::size_t shown, Page& page) {
  const std::int64_t rest = all - static_cast<std::int64_t>(shown);
  if (rest <= 0) return;
  page.line({{"  " + with_commas(rest) + " more; --limit shows them", style::kFaint}});
}

std::string dig_in(const std::vector<std::string>& commands, const Terminal& terminal) {
  if (commands.empty()) return "";
  std::string text = "\n" + terminal.paint(style::kHeading, "Dig in") + "\n";
  for (const std::string& command : commands) text += "  " + printable(command) + "\n";
  return text;
}

std::string format_offset(Nanos ts) {
  const Nanos at = std::max<Nanos>(ts, 0);
  return fmt::format("{}.{:06}s", at / kSecond, at % kSecond / kMicrosecond);
}

std::string time_filters(Nanos ts, Nanos dur) {
  return fmt::format("--from {} --to {}", format_offset(ts),
                     format_offset(ts + dur + kMicrosecond));
}

std::string format_count(double count, bool estimated) {
  return (estimated ? "~" : "") + with_commas(std::max(1LL, std::llround(count)));
}

std::vector<Table::Column> spread_columns(const std::string& total, const std::string& count,
                                          const std::vector<Table::Column>& more) {
  std::vector<Table::Column> columns{
      {total, kRight}, {count, kRight}, {"median", kRight}, {"p99", kRight}, {"max", kRight}};
  columns.insert(columns.end(), more.begin(), more.end());
  return columns;
}

std::vector<std::string> spread_cells(const Spread& spread, const std::vector<std::string>& more) {
  std::vector<std::string> cells{
      format_duration(spread.ns), format_count(spread.count, spread.estimated),
      format_duration(spread.median), format_duration(spread.p99), format_duration(spread.max)};
  cells.insert(cells.end(), more.begin(), more.end());
  return cells;
}

void add_fields(const Spread& spread, JsonWriter& json) {
  json.field("ns", spread.ns)
      .field("count", std::max(1LL, std::llround(spread.count)))
      .field("estimated", spread.estimated)
      .field("median_ns", spread.median)
      .field("p99_ns", spread.p99)
      .field("max_ns", spread.max);
}

std::string backtrace(const Profile& profile, std::int64_t path_id) {
  const Profile::Stack stack = profile.stack(path_id);
  constexpr std::size_t kLongestName = 48;
  std::string text;
  bool in_program = false;
  for (std::size_t i = stack.size(); i-- > 0;) {
    const Profile::Frame& frame = profile.frame(stack[i]);
    in_program = in_program || frame.kind == FrameKind::own;
    if (frame.kind == FrameKind::glue || (in_program && frame.kind == FrameKind::runtime)) continue;
    text += (text.empty() ? "" : " ← ") + fit_name(profile.text(frame.name), kLongestName);
    if (frame.kind == FrameKind::own && frame.source != NameId::none) {
      text += " (" + profile.text(frame.source) + ")";
    }
  }
  return text;
}

void add_frames(const Profile& profile, std::int64_t path_id, JsonWriter& json) {
  json.begin_array();
  for (const FrameId id : profile.stack(path_id)) json.value(profile.text(profile.frame(id).name));
  json.end_array();
}

}  // namespace dwell
