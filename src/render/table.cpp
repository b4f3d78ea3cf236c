#include "render/table.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace dwell {
namespace {

constexpr std::size_t kGap = 2;
// Below this a cell says nothing, and a line that wraps is the lesser evil.
constexpr std::size_t kNarrowest = 12;

}  // namespace

Table::Table(std::vector<Column> columns) : widths_(columns.size()) {
  std::vector<std::string> titles;
  for (Column& column : columns) {
    has_header_ = has_header_ || !column.title.empty();
    aligns_.push_back(column.align);
    titles.push_back(std::move(column.title));
  }
  if (has_header_) add(std::move(titles));
}

void Table::add(std::vector<std::string> cells) {
  DWELL_CHECK(cells.size() == widths_.size());
  for (std::size_t i = 0; i < cells.size(); ++i) {
    cells[i] = printable(cells[i]);
    widths_[i] = std::max(widths_[i], display_width(cells[i]));
  }
  rows_.push_back(std::move(cells));
}

std::vector<std::size_t> Table::widths_within(std::size_t room) const {
  std::vector<std::size_t> widths = widths_;
  for (std::size_t& width : widths) width = std::min(width, std::max(room, 4 * kNarrowest));
  std::size_t used = std::accumulate(widths.begin(), widths.end(), kGap * widths.size());
  for (; used > room + kGap; --used) {
    std::optional<std::size_t> widest;
    for (std::size_t i = 0; i < widths.size(); ++i) {
      if (aligns_[i] == Align::left && widths[i] > (widest ? widths[*widest] : kNarrowest)) {
        widest = i;
      }
    }
    if (!widest) break;
    --widths[*widest];
  }
  return widths;
}

std::string Table::line(const std::vector<std::string>& cells,
                        const std::vector<std::size_t>& widths) const {
  std::string text;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const std::string cell = shorten(cells[i], widths[i]);
    const std::string padding(widths[i] - display_width(cell), ' ');
    text += aligns_[i] == Align::left ? cell + padding : padding + cell;
    text.append(kGap, ' ');
  }
  text.erase(text.find_last_not_of(' ') + 1);
  return text;
}

std::string Table::text(const Terminal& terminal, std::size_t indent) const {
  const std::vector<std::size_t> widths =
      terminal.width > indent ? widths_within(terminal.width - indent) : widths_;
  std::string text;
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    text.append(indent, ' ');
    text += terminal.paint(row == 0 && has_header_ ? "1" : "", line(rows_[row], widths));
    text += '\n';
  }
  return text;
}

}  // namespace dwell
