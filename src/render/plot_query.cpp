// From a query's rows to no more points than a picture can show. The rows never leave DuckDB.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "render/plot_scale.h"

namespace dwell {
namespace {

// Up to this many rows are drawn one by one.
constexpr std::int64_t kMostPlainRows = 20'000;
// Beyond these, the series with the fewest rows are one. Lines that are merged make no sense, so
// more of them are kept.
constexpr std::size_t kMostSeries = 7;
constexpr std::size_t kMostLines = 256;

// A literal that DuckDB reads as exactly this double; a bare one would be a DECIMAL.
std::string literal(double value) { return fmt::format("{:.17e}", value); }

// Equal steps of a value, or of its logarithm.
class Bins {
 public:
  // About `wanted` of them, with round edges.
  static Bins round(const Extent& extent, bool log, bool whole_numbers, int wanted) {
    Bins bins(extent, log);
    const double range = bins.high_ - bins.low_;
    const double finest = log ? 0.01 : whole_numbers ? 1 : range > 0 ? 1e-290 : 1;
    bins.width_ = round_step(std::max({range / wanted, finest, std::abs(bins.low_) * 1e-12}));
    bins.low_ = std::floor(bins.low_ / bins.width_ + kSlack) * bins.width_;
    bins.count_ = 1 + static_cast<int>((bins.high_ - bins.low_) / bins.width_ + kSlack);
    return bins;
  }

  static Bins exactly(const Extent& extent, bool log, int count) {
    Bins bins(extent, log);
    bins.width_ = bins.high_ > bins.low_ ? std::max((bins.high_ - bins.low_) / count, 1e-290) : 1;
    bins.count_ = count;
    return bins;
  }

  int count() const { return count_; }

  std::string index_of(std::string_view column) const {
    const std::string value = log_ ? fmt::format("log10(greatest({}, {}))", column, literal(floor_))
                                   : std::string(column);
    return fmt::format("floor(({} - {}) / {} + {})::INTEGER", value, literal(low_), literal(width_),
                       literal(kSlack));
  }

  // Rounding can put a value at either end just outside.
  std::size_t inside(std::int64_t index) const {
    return std::clamp<std::int64_t>(index, 0, count_ - 1);
  }

  std::vector<double> edges() const {
    std::vector<double> all;
    for (int i = 0; i <= count_; ++i) {
      all.push_back(log_ ? std::pow(10, low_ + i * width_) : low_ + i * width_);
    }
    return all;
  }

 private:
  // A value on an edge belongs to the bin above it, whatever rounding does.
  static constexpr double kSlack = 1e-9;

  Bins(const Extent& extent, bool log)
      : log_(log),
        floor_(extent.most > 0 ? extent.least_positive : 1),
        low_(log ? std::log10(floor_) : extent.least),
        high_(log ? std::log10(std::max(extent.most, floor_)) : extent.most) {}

  bool log_;
  double floor_;
  double low_;
  double high_;
  double width_ = 1;
  int count_ = 1;
};

class PanelQuery {
 public:
  PanelQuery(const Recording& recording, const std::string& sql, PlotKind kind, const Axis& x,
             const Axis& y)
      : recording_(recording), x_axis_(x), panel_{kind, y} {
    const Result columns = recording.query(fmt::format("FROM ({}\n) LIMIT 0", sql));
    const auto column = [&](const std::string& name, const std::string& otherwise) {
      for (std::size_t i = 0; i < columns.columns(); ++i) {
        if (columns.column_name(i) == name) return name;
      }
      return otherwise;
    };
    split_ = kind != PlotKind::heat_map && !column("series", "").empty();
    // The bound is false for NULL, NaN and infinity, and leaves room for arithmetic.
    rows_ = fmt::format(
        "(FROM (SELECT x::DOUBLE AS x, {}::DOUBLE AS y, {}::DOUBLE AS weight, {} AS series "
        "FROM ({}\n)) WHERE abs(x) < 1e200 AND abs(y) < 1e200 AND abs(weight) < 1e200)",
        kind == PlotKind::histogram ? "1" : "y", column("weight", "1"), split_ ? "series" : "0",
        sql);
  }

  Panel run() {
    survey();
    if (count_ == 0) return std::move(panel_);
    if (panel_.kind == PlotKind::heat_map) {
      fill_grid();
    } else if (panel_.kind == PlotKind::histogram) {
      fill_bins();
    } else {
      panel_.reduced = count_ > kMostPlainRows;
      fill_points();
    }
    return std::move(panel_);
  }

 private:
  static constexpr std::string_view kName = "coalesce(series::VARCHAR, 'NULL')";

  // The least, the least above 0, the most, and whether all are whole: each only if it is needed.
  std::string extent_of(std::string_view column, const Axis& axis) const {
    const bool binned = panel_.kind == PlotKind::histogram || panel_.kind == PlotKind::heat_map;
    return fmt::format(
        "min({0}) AS {0}0, {1} AS {0}1, max({0}) AS {0}2, {2} AS {0}3", column,
        axis.log ? fmt::format("min(if({0} > 0, {0}, NULL))", column) : "NULL::DOUBLE",
        binned && !axis.log ? fmt::format("bool_and({0} = floor({0}))", column) : "false");
  }

  // Finds the extents, and the series that are kept.
  void survey() {
    const bool lines = panel_.kind == PlotKind::line || panel_.kind == PlotKind::step;
    const std::size_t most = lines ? kMostLines : kMostSeries;
    const Result found =
        recording_.query(fmt::format(R"(
        SELECT * FROM (
          SELECT {} AS name, sum(n) OVER (), count(*) OVER () AS kinds,
                 min(x0) OVER (), min(x1) OVER (), max(x2) OVER (), bool_and(x3) OVER (),
                 min(y0) OVER (), min(y1) OVER (), max(y2) OVER (), bool_and(y3) OVER (), n, series
          FROM (SELECT series, count(*) AS n, {}, {} FROM {} GROUP BY series)
          ORDER BY n DESC, series LIMIT {})
        ORDER BY if(kinds > {} OR {}, -n, 0), series)",
                                     kName, extent_of("x", x_axis_), extent_of("y", panel_.y),
                                     rows_, most, kMostSeries, panel_.kind == PlotKind::scatter));
    if (found.rows() == 0) return;
    count_ = found.integer(0, 1);
    for (std::size_t i = 0; i < 3; ++i) {
      if (!found.is_null(0, 3 + i)) x_.add(found.real(0, 3 + i));
      if (!found.is_null(0, 7 + i)) y_.add(found.real(0, 7 + i));
    }
    whole_x_ = found.boolean(0, 6);
    whole_y_ = found.boolean(0, 10);
    if (panel_.kind == PlotKind::heat_map) return;
    for (std::size_t row = 0; row < found.rows(); ++row) {
      const std::string name(found.text(row, 0));
      indexes_.emplace(name, row);
      panel_.series.push_back({!split_ ? "" : name.empty() ? "[empty]" : name});
    }
    const auto kinds = static_cast<std::size_t>(found.integer(0, 2));
    if (kinds <= most) return;
    panel_.series.push_back({fmt::format("[{} more]", kinds - most)});
    std::string kept;
    for (const auto& entry : indexes_) {
      names_.emplace_back(entry.first);
      kept += fmt::format("{}${}", kept.empty() ? "" : ", ", names_.size());
    }
    // A name that is longer than any kept one can stand for the rest.
    rows_ = fmt::format(
        "(SELECT * REPLACE (if({0} IN ({1}), {0}, concat({1}, '+')) AS series) "
        "FROM {2})",
        kName, kept, rows_);
  }

  std::vector<Point>& points_of(std::string_view name) {
    const auto found = indexes_.find(name);
    return (found != indexes_.end() ? panel_.series[found->second] : panel_.series.back()).points;
  }

  // Every point that remains is a real row's, except that amounts are summed.
  std::string reduced_rows() const {
    const int columns = std::clamp(30'000 / static_cast<int>(panel_.series.size()), 200, 1000);
    const std::string column = Bins::exactly(x_, x_axis_.log, columns).index_of("x");
    if (panel_.kind == PlotKind::cumulative) {
      return fmt::format(
          "SELECT series, max(x) AS x, sum(y) AS y, 0 AS turn FROM {} "
          "GROUP BY series, {}",
          rows_, column);
    }
    if (panel_.kind == PlotKind::scatter) {
      // A cell is a little smaller than a dot.
      return fmt::format(
          "SELECT series, arg_max(x, y) AS x, max(y) AS y, 0 AS turn FROM {} "
          "GROUP BY series, {}, {}",
          rows_, Bins::exactly(x_, x_axis_.log, 400).index_of("x"),
          Bins::exactly(y_, panel_.y.log, 170).index_of("y"));
    }
    // The first, lowest, highest and last point of each column of pixels draw the same line as all.
    return fmt::format(
        "SELECT series, x, y, min(turn) AS turn FROM ("
        "  SELECT series, unnest([min(x), arg_min(x, y), arg_max(x, y), max(x)]) AS x,"
        "         unnest([arg_min(y, x), min(y), max(y), arg_max(y, x)]) AS y,"
        "         unnest([0, 1, 2, 3]) AS turn"
        "  FROM {} GROUP BY series, {}) GROUP BY ALL",
        rows_, column);
  }

  void fill_points() {
    const std::string rows =
        panel_.reduced ? reduced_rows() : "SELECT *, row_number() OVER () AS turn FROM " + rows_;
    const Result points = recording_.query(
        fmt::format("SELECT {}, x, y FROM ({}) ORDER BY x, turn", kName, rows), names_);
    for (std::size_t row = 0; row < points.rows(); ++row) {
      points_of(points.text(row, 0)).push_back({points.real(row, 1), points.real(row, 2)});
    }
  }

  void fill_bins() {
    const Bins bins = Bins::round(x_, x_axis_.log, whole_x_, 80);
    for (const double edge : bins.edges()) {
      for (Series& series : panel_.series) series.points.push_back({edge, 0});
    }
    const Result sums = recording_.query(
        fmt::format("SELECT {}, {} AS bin, sum(weight) FROM {} GROUP BY series, bin", kName,
                    bins.index_of("x"), rows_),
        names_);
    for (std::size_t row = 0; row < sums.rows(); ++row) {
      points_of(sums.text(row, 0)).at(bins.inside(sums.integer(row, 1))).y += sums.real(row, 2);
    }
  }

  void fill_grid() {
    const Bins columns = Bins::round(x_, x_axis_.log, whole_x_, 200);
    const Bins rows = Bins::round(y_, panel_.y.log, whole_y_, 70);
    panel_.grid = {"count", columns.edges(), rows.edges(),
                   std::vector<double>(columns.count() * rows.count())};
    const Result sums =
        recording_.query(fmt::format("SELECT {}, {}, sum(weight) FROM {} GROUP BY ALL",
                                     columns.index_of("x"), rows.index_of("y"), rows_));
    for (std::size_t row = 0; row < sums.rows(); ++row) {
      panel_.grid.values.at(columns.inside(sums.integer(row, 0)) * rows.count() +
                            rows.inside(sums.integer(row, 1))) += sums.real(row, 2);
    }
  }

  const Recording& recording_;
  const Axis& x_axis_;
  Panel panel_;
  std::string rows_;              // A subquery of x, y, weight and series.
  std::vector<Parameter> names_;  // Its parameters.
  std::map<std::string, std::size_t, std::less<>> indexes_;
  bool split_ = false;
  std::int64_t count_ = 0;
  Extent x_;
  Extent y_;
  bool whole_x_ = false;
  bool whole_y_ = false;
};

}  // namespace

Panel query_panel(const Recording& recording, const std::string& sql, PlotKind kind, const Axis& x,
                  const Axis& y) {
  return PanelQuery(recording, sql, kind, x, y).run();
}

}  // namespace dwell
