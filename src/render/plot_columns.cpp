#include "render/plot_columns.h"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <cctype>

#include "base/error.h"

namespace dwell {
namespace {

using Columns = std::vector<PlotColumn>;

// More columns than these are a whole table, and not a choice.
constexpr std::size_t kMostPanels = 4;

template <class Enum>
Enum named(const std::vector<std::string>& names, const std::string& name) {
  return static_cast<Enum>(std::find(names.begin(), names.end(), name) - names.begin());
}

// "dur" for max(w.dur): these aggregates keep their argument's unit.
std::string core_of(std::string name) {
  std::erase(name, '"');
  for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  for (const char* call : {"sum(", "min(", "max(", "avg(", "mean(", "median(", "quantile(",
                           "quantile_cont(", "quantile_disc(", "approx_quantile("}) {
    if (!name.starts_with(call) || !name.ends_with(')')) continue;
    const std::size_t begin = name.find('(') + 1;
    name = name.substr(begin, name.find_first_of(",)") - begin);
    return name.substr(name.find('.') + 1);
  }
  return name;
}

Unit unit_of(const std::string& name) {
  const std::string words = "_" + core_of(name);
  if (words.starts_with("_count(") || words == "_count_star()") return Unit::count;
  if (words.find(' ') != std::string::npos) return Unit::none;  // An expression may scale it.
  for (const auto& [ending, unit] : {std::pair{"_ts", Unit::time},
                                     {"_dur", Unit::duration},
                                     {"_ns", Unit::duration},
                                     {"_weight", Unit::duration},
                                     {"_bytes", Unit::bytes},
                                     {"_bytes_per_s", Unit::byte_rate},
                                     {"_per_s", Unit::rate},
                                     {"_percent", Unit::percent},
                                     {"_count", Unit::count},
                                     {"_cpu", Unit::count},
                                     {"_cpus", Unit::count}}) {
    if (words.ends_with(ending)) return unit;
  }
  return Unit::none;
}

bool is_identifier(const PlotColumn& column) {
  const std::string words = "_" + core_of(column.name);
  return words.ends_with("_id") || words.ends_with("_tid") || words.ends_with("_pid");
}

PlotColumn::Type type_of(std::string_view sql_type) {
  if (sql_type.ends_with(']')) return PlotColumn::Type::other;
  if (sql_type == "VARCHAR" || sql_type == "BOOLEAN" || sql_type.starts_with("ENUM")) {
    return PlotColumn::Type::text;
  }
  const bool number = sql_type.ends_with("INT") || sql_type.ends_with("INTEGER") ||
                      sql_type == "DOUBLE" || sql_type == "FLOAT" ||
                      sql_type.starts_with("DECIMAL");
  return number ? PlotColumn::Type::number : PlotColumn::Type::other;
}

class Chooser {
 public:
  Chooser(const Result& description, const PlotChoices& choices)
      : choices_(choices), all_(described_columns(description)), free_(all_) {}

  PlotColumns choose() {
    if (const auto kind = choices_.kind) chosen_.kind = plot_kind_named(*kind);
    std::optional<PlotColumn> x = given("--x", choices_.x);
    for (const std::string& name : choices_.ys) chosen_.ys.push_back(take("--y", name));
    chosen_.weight = given("--weight", choices_.weight);
    const bool unsplit = choices_.series == "none";
    if (!unsplit) chosen_.series = given("--series", choices_.series);
    if (!unsplit && !chosen_.series && chosen_.kind != PlotKind::heat_map) {
      chosen_.series = take_first([](const PlotColumn& c) { return c.type == Type::text; });
    }
    std::erase_if(free_, [](const PlotColumn& c) { return c.type != Type::number; });

    if (!x && chosen_.kind == PlotKind::histogram) {
      x = take_first([](const PlotColumn& c) { return c.name == "dur"; });
      if (!x) x = take_first([](const PlotColumn& c) { return c.unit != Unit::time; });
    }
    if (!x) x = take_first([](const PlotColumn& c) { return c.name == "ts"; });
    if (!x) x = take_first([](const PlotColumn&) { return true; });
    if (!x) throw Error("the query has no column of numbers for x; it has " + names(), kExample);
    chosen_.x = *x;
    choose_values();
    if (const auto unit = choices_.x_unit) {
      chosen_.x.unit = named<Unit>(plot_unit_names(), *unit);
    }
    if (const auto unit = choices_.y_unit) {
      for (PlotColumn& y : chosen_.ys) y.unit = named<Unit>(plot_unit_names(), *unit);
    }
    return chosen_;
  }

 private:
  using Type = PlotColumn::Type;
  static constexpr const char* kExample =
      "a query such as 'SELECT ts, dur, state FROM waits'\n"
      "--x COLUMN --y COLUMN, for numbers that are held as text";

  void choose_values() {
    // In `waits` it is the number of waits that a row stands for; alone beside a time, a value.
    std::optional<PlotColumn> count;
    if (free_.size() > 1 || !chosen_.ys.empty() || chosen_.x.unit != Unit::time ||
        chosen_.kind == PlotKind::histogram) {
      count = take_first([](const PlotColumn& c) { return c.name == "count"; });
    }
    if (!chosen_.kind && chosen_.ys.empty() && free_.empty()) chosen_.kind = PlotKind::histogram;
    const bool binned = chosen_.kind == PlotKind::histogram || chosen_.kind == PlotKind::heat_map;
    if (binned && !chosen_.weight) chosen_.weight = count;
    if (!binned && chosen_.weight) {
      throw UsageError("--weight applies only to a histogram or a heat map", "--kind heat-map");
    }
    if (chosen_.kind == PlotKind::histogram) {
      if (chosen_.ys.empty()) return;
      throw UsageError("a histogram has no --y: it counts the rows",
                       "--x COLUMN for the values, and --weight COLUMN for what a row counts for");
    }
    if (!chosen_.ys.empty()) return;
    const auto dur = take_first([](const PlotColumn& c) { return c.name == "dur"; }, false);
    if (!binned && count && !dur) free_.push_back(*count);
    const bool whole_table = free_.size() > kMostPanels;
    if (!std::all_of(free_.begin(), free_.end(), is_identifier)) {
      std::erase_if(free_, is_identifier);
    }
    chosen_.ys = free_;
    if (whole_table || (binned && free_.size() > 1)) chosen_.ys = {dur.value_or(free_[0])};
    if (chosen_.ys.empty() && chosen_.kind != PlotKind::cumulative) {
      throw Error("the query has no second column of numbers for y; it has " + names(), kExample);
    }
  }

  template <class Predicate>
  std::optional<PlotColumn> take_first(Predicate suits, bool remove = true) {
    const auto found = std::find_if(free_.begin(), free_.end(), suits);
    if (found == free_.end()) return std::nullopt;
    PlotColumn column = *found;
    if (remove) free_.erase(found);
    return column;
  }

  PlotColumn take(const std::string& option, const std::string& name) {
    for (const PlotColumn& column : all_) {
      if (strcasecmp(column.name.c_str(), name.c_str()) != 0) continue;
      take_first([&](const PlotColumn& c) { return c.index == column.index; });
      return column;
    }
    throw UsageError(fmt::format("{}: the query has no column '{}'", option, name),
                     "one of " + names());
  }

  std::optional<PlotColumn> given(const std::string& option,
                                  const std::optional<std::string>& name) {
    return name ? std::optional(take(option, *name)) : std::nullopt;
  }

  std::string names() const {
    std::string text;
    for (const PlotColumn& column : all_) text += (text.empty() ? "" : ", ") + column.name;
    return text;
  }

  const PlotChoices& choices_;
  Columns all_;
  Columns free_;  // Those without a role yet.
  PlotColumns chosen_;
};

}  // namespace

// Both in the order of their enums.
std::vector<std::string> plot_kind_names() {
  return {"line", "step", "cumulative", "scatter", "histogram", "heat-map", "heatmap"};
}

std::vector<std::string> plot_unit_names() {
  return {"none", "time", "duration", "bytes", "byte-rate", "rate", "count", "percent"};
}

PlotKind plot_kind_named(const std::string& name) {
  return std::min(named<PlotKind>(plot_kind_names(), name), PlotKind::heat_map);
}

std::vector<PlotColumn> described_columns(const Result& description) {
  Columns columns;
  for (std::size_t row = 0; row < description.rows(); ++row) {
    const std::string name(description.text(row, 0));
    columns.push_back({row, name, type_of(description.text(row, 1)), unit_of(name)});
  }
  return columns;
}

PlotColumns choose_plot_columns(const Result& description, const PlotChoices& choices) {
  return Chooser(description, choices).choose();
}

}  // namespace dwell
