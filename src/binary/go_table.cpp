// The layout is that of pcHeader, functab and _func in Go's runtime package.
#include "binary/go_table.h"

#include "binary/elf_tables.h"

namespace dwell {
namespace {

constexpr std::uint32_t kGo118 = 0xfffffff0;
constexpr std::uint32_t kGo120 = 0xfffffff1;

ByteCursor cursor_at(Bytes bytes, std::uint64_t offset) {
  ByteCursor cursor(bytes);
  cursor.take(offset);
  return cursor;
}

std::uint32_t word_at(Bytes bytes, std::uint64_t index) {
  return cursor_at(bytes, index * 4).read<std::uint32_t>();
}

bool starts_table(Bytes bytes) {
  // The magic number, two zeros, and the sizes of an instruction and of a pointer.
  const std::uint32_t sizes = word_at(bytes, 1);
  return (word_at(bytes, 0) == kGo118 || word_at(bytes, 0) == kGo120) && (sizes & 0xffff) == 0 &&
         (sizes >> 24 == 4 || sizes >> 24 == 8);
}

// A C linker merges the table of a position-independent program into .data.rel.ro.
std::optional<ElfFile::Section> find_table(const ElfFile& file) {
  if (!file.has_section(".go.buildinfo")) return std::nullopt;
  for (const std::string_view name : {".gopclntab", ".data.rel.ro.gopclntab", ".data.rel.ro"}) {
    const auto section = file.section(name);
    for (std::size_t at = 0; section && at < section->bytes.size(); at += 8) {
      const Bytes rest = section->bytes.subspan(at);
      if (starts_table(rest)) return {{rest, FileAddress{raw(section->address) + at}}};
    }
  }
  return std::nullopt;
}

// For a header whose field at `slot` is zero in the file.
std::optional<FileAddress> start_of_go_code(const ElfFile& file, std::uint64_t slot) {
  const ElfTables tables(file);
  for (Elf_Data* relocations : tables.all(SHT_RELA)) {
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(relocations, i, &relocation) != nullptr; ++i) {
      if (relocation.r_offset == slot) return static_cast<FileAddress>(relocation.r_addend);
    }
  }
  // Go's code starts the section, unless the C library's was linked in first.
  return file.has_section(".init") ? std::nullopt : file.address_of_section(".text");
}

}  // namespace

std::optional<GoTable> GoTable::read(const ElfFile& file) {
  const auto section = find_table(file);
  if (!section) return std::nullopt;
  ByteCursor header(section->bytes);
  header.take(6);
  GoTable table;
  table.has_start_lines_ = word_at(section->bytes, 0) == kGo120;
  table.instruction_size_ = header.read<std::uint8_t>();
  const bool wide = header.read<std::uint8_t>() == 8;
  const auto word = [&]() -> std::uint64_t {
    return wide ? header.read<std::uint64_t>() : header.read<std::uint32_t>();
  };
  table.function_count_ = word();
  word();  // The number of files.
  const std::uint64_t text_slot = raw(section->address) + header.position();
  table.text_start_ = word();
  for (Bytes* part : {&table.function_names_, &table.unit_files_, &table.file_names_,
                      &table.value_tables_, &table.functions_}) {
    ByteCursor rest = cursor_at(section->bytes, word());
    *part = rest.take(rest.remaining());
  }
  if (!header.ok() || table.function_count_ >= table.functions_.size() / 8) {
    file.report_damage();
    return std::nullopt;
  }
  if (table.text_start_ == 0) {
    const auto text = start_of_go_code(file, text_slot);
    if (!text) return std::nullopt;
    table.text_start_ = raw(*text);
  }
  return table;
}

// A table is a run of pairs: a change of the value, and for how many instructions it then holds.
std::optional<std::uint32_t> GoTable::value_at(std::uint32_t table, std::uint64_t distance) const {
  if (table == 0) return std::nullopt;
  ByteCursor cursor = cursor_at(value_tables_, table);
  std::uint32_t value = UINT32_MAX;
  for (std::uint64_t covered = 0; covered <= distance;) {
    const auto zigzag = static_cast<std::uint32_t>(cursor.uleb128());
    if (!cursor.ok() || (zigzag == 0 && covered != 0)) return std::nullopt;
    value += (zigzag & 1) != 0 ? ~(zigzag >> 1) : zigzag >> 1;
    covered += cursor.uleb128() * instruction_size_;
  }
  return value;
}

// functions_ has pairs of a function's start and its record's offset, then the last one's end.
bool GoTable::covers(FileAddress address) const {
  const std::uint64_t target = raw(address) - text_start_;
  return target >= word_at(functions_, 0) && target < word_at(functions_, 2 * function_count_);
}

std::optional<GoTable::Entry> GoTable::entry_at(FileAddress address) const {
  if (!covers(address)) return std::nullopt;
  const std::uint64_t target = raw(address) - text_start_;
  std::uint64_t low = 0;
  for (std::uint64_t high = function_count_; high - low > 1;) {
    const std::uint64_t middle = low + (high - low) / 2;
    (word_at(functions_, 2 * middle) <= target ? low : high) = middle;
  }
  enum Field { kName = 1, kSizeTable = 4, kFileTable, kLineTable, kUnit = 8 };
  const unsigned last_word = kUnit + (has_start_lines_ ? 2 : 1);
  const Bytes record =
      cursor_at(functions_, word_at(functions_, 2 * low + 1)).take(4 * (last_word + 1));
  Entry entry{cursor_at(function_names_, word_at(record, kName)).c_string()};
  if (record.empty() || entry.function.empty()) return std::nullopt;

  const std::uint64_t distance = target - word_at(functions_, 2 * low);
  if (const auto file = value_at(word_at(record, kFileTable), distance)) {
    const std::uint32_t name = word_at(unit_files_, std::uint64_t{word_at(record, kUnit)} + *file);
    entry.file = cursor_at(file_names_, name).c_string();
    entry.line = value_at(word_at(record, kLineTable), distance).value_or(0);
  }
  entry.frame_size = value_at(word_at(record, kSizeTable), distance);
  const std::uint32_t flags = word_at(record, last_word) >> 8;
  entry.begins_stack = (flags & 1) != 0;
  entry.switches_stack = (flags & 2) != 0;
  return entry;
}

}  // namespace dwell
