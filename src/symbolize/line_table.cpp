#include "symbolize/line_table.h"

#include <algorithm>

#include "binary/dwarf_view.h"
#include "binary/places.h"

namespace dwell {
namespace {

// libdw keeps whatever it has parsed until its handle is closed, so each table gets its own.
std::optional<std::vector<std::string>> source_files_in(const ElfFile& file, Bytes header) {
  std::vector<NamedBytes> sections = sections_of(file, {".debug_line_str", ".debug_str"});
  sections.push_back({".debug_line", header});
  const auto view = DwarfView::open(file, sections);
  Dwarf_Off next = 0;
  Dwarf_CU* unit = nullptr;
  Dwarf_Files* files = nullptr;
  std::size_t count = 0;
  if (!view ||
      dwarf_next_lines(view->handle(), 0, &next, &unit, &files, &count, nullptr, nullptr) != 0) {
    return std::nullopt;
  }
  std::vector<std::string> paths;
  for (std::size_t i = 0; i < count; ++i) {
    const char* path = dwarf_filesrc(files, i, nullptr, nullptr);
    // Before DWARF 5 files count from 1, and libdw fills the gap with question marks.
    paths.emplace_back(path != nullptr && std::string_view(path) != "???" ? path : "");
  }
  return paths;
}

}  // namespace

LineTable::LineTable(const ElfFile& file, std::uint64_t offset, std::string_view build_folder,
                     FileAddress start_of_code)
    : build_folder_(build_folder) {
  ByteCursor section(file.section(".debug_line").value_or(ElfFile::Section{}).bytes);
  section.take(offset);
  const bool big_endian = elf_getident(file.handle(), nullptr)[EI_DATA] == ELFDATA2MSB;
  auto program = run_line_program(section.take(section.remaining()), big_endian, start_of_code);
  auto files = program ? source_files_in(file, program->header) : std::nullopt;
  if (!files) {
    file.report_damage();
    return;
  }
  files_ = std::move(*files);
  rows_ = std::move(program->rows);
}

SourceLine LineTable::line_at(FileAddress address) const {
  const auto after = std::partition_point(
      rows_.begin(), rows_.end(), [&](const LineRow& row) { return row.address <= raw(address); });
  return after == rows_.begin() ? SourceLine{} : (after - 1)->source;
}

std::string LineTable::path_of(std::uint32_t file) const {
  if (file >= files_.size() || files_[file].empty()) return {};
  // Debian's packages have relative build folders, which DWARF 5 has already put in front.
  const std::string& path = files_[file];
  return path.starts_with(build_folder_ + "/") ? path : join_path(build_folder_, path);
}

}  // namespace dwell
