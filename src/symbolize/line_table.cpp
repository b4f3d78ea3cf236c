#include "symbolize/line_table.h"

#include <algorithm>

#include "binary/dwarf_view.h"
#include "binary/places.h"

namespace dwell {

// libdw keeps every row that it has parsed, at several times the size that we need, until its
// handle is closed. So each table is parsed by a handle of its own.
LineTable::LineTable(const ElfFile& file, std::uint64_t offset, std::string_view build_folder)
    : build_folder_(build_folder) {
  const auto view =
      DwarfView::open(file, sections_of(file, {".debug_line", ".debug_line_str", ".debug_str"}));
  Dwarf_Off next = 0;
  Dwarf_CU* unit = nullptr;
  Dwarf_Files* files = nullptr;
  Dwarf_Lines* lines = nullptr;
  std::size_t file_count = 0;
  std::size_t line_count = 0;
  if (!view || dwarf_next_lines(view->handle(), offset, &next, &unit, &files, &file_count, &lines,
                                &line_count) != 0) {
    file.report_damage();
    return;
  }
  for (std::size_t i = 0; i < file_count; ++i) {
    const char* path = dwarf_filesrc(files, i, nullptr, nullptr);
    // Before DWARF 5 files count from 1, and libdw fills the gap with question marks.
    files_.emplace_back(path != nullptr && std::string_view(path) != "???" ? path : "");
  }
  for (std::size_t i = 0; i < line_count; ++i) {
    Dwarf_Line* line = dwarf_onesrcline(lines, i);
    Row row{};
    bool is_end = false;
    int number = 0;
    std::size_t index = 0;
    dwarf_lineaddr(line, &row.address);
    dwarf_lineendsequence(line, &is_end);
    if (!is_end && dwarf_lineno(line, &number) == 0 && dwarf_line_file(line, &files, &index) == 0) {
      row.source = {static_cast<std::uint32_t>(index), static_cast<std::uint32_t>(number)};
    }
    if (!rows_.empty() && rows_.back().address == row.address) rows_.pop_back();
    if (rows_.empty() || rows_.back().source != row.source) rows_.push_back(row);
  }
  rows_.shrink_to_fit();
}

SourceLine LineTable::line_at(FileAddress address) const {
  const auto after = std::partition_point(
      rows_.begin(), rows_.end(), [&](const Row& row) { return row.address <= raw(address); });
  return after == rows_.begin() ? SourceLine{} : (after - 1)->source;
}

std::string LineTable::path_of(std::uint32_t file) const {
  if (file >= files_.size() || files_[file].empty()) return {};
  // Debian's packages have relative build folders, which DWARF 5 has already put in front.
  const std::string& path = files_[file];
  return path.starts_with(build_folder_ + "/") ? path : join_path(build_folder_, path);
}

}  // namespace dwell
