#include "render/diff.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/pasted.h"
#include "base/json.h"
#include "base/shell.h"
#include "base/text.h"
#include "render/names.h"
#include "render/page.h"
#include "render/table.h"
#include "render/weights.h"

namespace dwell {
namespace {

constexpr std::string_view kInNoise = "~";

std::string length(double ns, const WeightUnit& unit) {
  return ns < 0.5 ? "0" : format_weight(std::llround(ns), unit);
}

std::string signed_length(double ns, const WeightUnit& unit) {
  return (std::abs(ns) < 0.5 ? "" : ns > 0 ? "+" : "-") + length(std::abs(ns), unit);
}

std::string ratio(const Change& change) {
  if (change.before == 0) return change.after == 0 ? "" : "new";
  if (change.after == 0) return "gone";
  const double share = 100 * change.delta() / change.before;
  if (share >= 900) return fmt::format("\u00d7{:.0f}", change.after / change.before);
  return fmt::format("{:+.{}f}%", share, std::abs(share) < 9.95 || share < -99 ? 1 : 0);
}

bool differs(const Diff::Row& row) { return std::abs(row.change.delta()) >= 0.5; }

constexpr std::size_t kLongestChangedName = 60;  // In a sentence.

class DiffText {
 public:
  DiffText(const Diff& diff, const Terminal& terminal) : diff_(diff), terminal_(terminal) {}

  std::string write(std::size_t most, const std::string& filters) {
    write_heading(filters);
    const Diff::Row* first = diff_.functions.empty() ? nullptr : diff_.functions.data();
    const bool found = first != nullptr && !first->change.within_noise();
    paragraph(found ? fmt::format("Largest change: {}{}, {}",
                                  diff_.has_states ? state_of(*first) + " in " : "",
                                  fit_name(diff_.names[first->stack[0]].text, kLongestChangedName),
                                  describe_change(first->change, diff_.event.unit))
                    : "No function differs by more than sampling noise.",
              style::kStrong);

    Table states = table({{diff_.has_states ? "state" : ""}});
    for (const Diff::Row& row : diff_.states) {
      if (diff_.has_states) add(states, row.change, {state_of(row)});
    }
    add(states, diff_.total, {"all"});
    if (diff_.idle.before + diff_.idle.after > 0) {
      add(states, diff_.idle, {"of which waits for work, left out below"});
    }
    text_ += "\n" + states.text(terminal_, 1);
    list("function", diff_.functions, most);
    list("stack, innermost first", diff_.stacks, most);

    text_ += "\n";
    if (marked_) paragraph("~ is within sampling noise, of three standard errors.", style::kFaint);
    if (found) {
      const Diff::Side& larger = first->change.delta() > 0 ? diff_.after : diff_.before;
      std::string command = "dwell report " + file_word(larger.path);
      if (!diff_.event.is_wall())
        command += " --event " + shell_word(without_modifiers(diff_.event.name));
      if (diff_.has_states) command += " --state " + state_of(*first);
      text_ += "Dig in: " + printable(command) + "\n";
    }
    return text_;
  }

 private:
  void write_heading(const std::string& filters) {
    const auto side = [](const Diff::Side& of) {
      return of.duration > 0 ? of.path + " (" + format_duration(of.duration) + ")" : of.path;
    };
    paragraph(fmt::format("{} \u2192 {} {}", side(diff_.before), side(diff_.after), filters));
    if (!diff_.event.is_wall()) paragraph("Event: " + describe_event(diff_.event));
    if (diff_.scale == 1) return;
    const bool timed = diff_.before.duration > 0 && diff_.after.duration > 0;
    paragraph(fmt::format("The {} of {} are scaled by {:.3g}, to the same {}.",
                          diff_.event.is_wall() ? "times" : "weights", diff_.before.path,
                          diff_.scale, timed ? "duration" : "total"));
  }

  static std::string state_of(const Diff::Row& row) { return std::string(name_of(row.state)); }

  static Table table(const std::vector<Table::Column>& more) {
    std::vector<Table::Column> columns{
        {"before", kRight}, {"after", kRight}, {"change", kRight}, {"", kRight}, {""}};
    columns.insert(columns.end(), more.begin(), more.end());
    return Table(columns);
  }

  void add(Table& to, const Change& change, const std::vector<std::string>& more) {
    const WeightUnit& unit = diff_.event.unit;
    const bool noise = change.within_noise() && change.variance > 0;
    marked_ = marked_ || noise;
    std::vector<std::string> cells{length(change.before, unit), length(change.after, unit),
                                   signed_length(change.delta(), unit), ratio(change),
                                   std::string(noise ? kInNoise : "")};
    cells.insert(cells.end(), more.begin(), more.end());
    to.add(cells);
  }

  void list(const std::string& title, const std::vector<Diff::Row>& rows, std::size_t most) {
    constexpr std::size_t kOtherColumns = 45;
    Table lines = diff_.has_states ? table({{"state"}, {title}}) : table({{title}});
    std::size_t shown = 0;
    for (const Diff::Row& row : rows) {
      if (shown == most || !differs(row)) continue;
      ++shown;
      std::vector<std::string> cells;
      if (diff_.has_states) cells.push_back(state_of(row));
      cells.push_back(stack_text(
          row, Page(terminal_).room(diff_.has_states ? kOtherColumns : kOtherColumns - 10)));
      add(lines, row.change, cells);
    }
    if (shown > 0) text_ += "\n" + lines.text(terminal_, 1);
  }

  // The library's frames around the program's, such as _start, tell no stacks apart.
  std::string stack_text(const Diff::Row& row, std::size_t room) const {
    std::vector<std::string_view> names;
    for (std::size_t i = row.stack.size(); i-- > 0;) {
      const Diff::Name& name = diff_.names[row.stack[i]];
      if (i + 2 < row.stack.size() && name.kind == FrameKind::runtime) continue;
      names.emplace_back(name.text);
    }
    return names.empty() ? "" : join_within(names, " \u2190 ", room, Last::if_it_fits);
  }

  void paragraph(const std::string& words, std::string_view style = {}) {
    Page page(terminal_);
    page.paragraph(0, words, style);
    text_ += page.text();
  }

  const Diff& diff_;
  const Terminal& terminal_;
  std::string text_;
  bool marked_ = false;
};

JsonWriter& write_change(JsonWriter& json, const Change& change, const WeightUnit& unit) {
  return json.field(weight_key("before_ns", unit), std::llround(change.before))
      .field(weight_key("after_ns", unit), std::llround(change.after))
      .field(weight_key("change_ns", unit), std::llround(change.delta()))
      .field(weight_key("noise_ns", unit), std::llround(change.noise()))
      .field("within_noise", change.within_noise());
}

}  // namespace

std::string describe_change(const Change& change, const WeightUnit& unit) {
  return fmt::format("{} \u2192 {}, {} ({})", length(change.before, unit),
                     length(change.after, unit), signed_length(change.delta(), unit),
                     ratio(change));
}

std::string diff_text(const Diff& diff, std::size_t most, const std::string& filters,
                      const Terminal& terminal) {
  return DiffText(diff, terminal).write(most, filters);
}

std::string diff_json(const Diff& diff, std::size_t most) {
  JsonWriter json;
  json.begin_object();
  for (const auto& [key, side] : {std::pair{"before", diff.before}, {"after", diff.after}}) {
    json.key(key).begin_object().field("path", side.path).field("duration_ns", side.duration);
    json.end_object();
  }
  const WeightUnit& unit = diff.event.unit;
  json.field("event", diff.event.name).field("unit", unit.name).field("scale", diff.scale);
  write_change(json.key("total").begin_object(), diff.total, unit).end_object();
  write_change(json.key("idle").begin_object(), diff.idle, unit).end_object();
  const auto list = [&](const char* key, const std::vector<Diff::Row>& rows, std::size_t count) {
    json.key(key).begin_array();
    for (std::size_t i = 0; i < std::min(count, rows.size()); ++i) {
      json.begin_object();
      if (&rows == &diff.functions) json.field("function", diff.names[rows[i].stack[0]].text);
      if (&rows == &diff.stacks) {
        json.key("frames").begin_array();
        for (const std::uint32_t name : rows[i].stack) json.value(diff.names[name].text);
        json.end_array();
      }
      write_change(json.field("state", name_of(rows[i].state)), rows[i].change, unit).end_object();
    }
    json.end_array();
  };
  list("states", diff.states, kStates.size());
  list("functions", diff.functions, most);
  list("stacks", diff.stacks, most);
  return json.end_object().take();
}

}  // namespace dwell
