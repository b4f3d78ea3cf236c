// Aligned columns for a terminal.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "render/terminal.h"

namespace dwell {

class Table {
 public:
  enum class Align : std::uint8_t { left, right };
  struct Column {
    std::string title;  // If no column has one, the table has no header.
    Align align = Align::left;
  };

  explicit Table(std::vector<Column> columns);

  // One cell for each column. The text may be anything: it is made printable here.
  void add(std::vector<std::string> cells);

  // One line for each row, after `indent` spaces. Where the terminal is too narrow, the widest
  // left-aligned columns are cut; numbers never are. By default nothing is cut or coloured.
  std::string text(const Terminal& terminal = {}, std::size_t indent = 0) const;

 private:
  std::vector<std::size_t> widths_within(std::size_t room) const;
  std::string line(const std::vector<std::string>& cells,
                   const std::vector<std::size_t>& widths) const;

  std::vector<Align> aligns_;
  std::vector<std::size_t> widths_;
  std::vector<std::vector<std::string>> rows_;
  bool has_header_ = false;
};

inline constexpr Table::Align kRight = Table::Align::right;

}  // namespace dwell
