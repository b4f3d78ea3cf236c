// libdw over sections that we supply. Left to itself it would read every debug section, including
// the large ones that describe variables, and would open and map other files by their paths.
#pragma once

#include <elfutils/libdw.h>

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "base/byte_cursor.h"
#include "binary/elf_file.h"

namespace dwell {

struct NamedBytes {
  std::string_view name;
  Bytes bytes;  // Not copied.
};

// Those of the named sections that the file has.
std::vector<NamedBytes> sections_of(const ElfFile& file,
                                    const std::vector<std::string_view>& names);

class DwarfView {
 public:
  // `like` gives the word size and byte order. Null if libdw refuses the sections.
  static std::unique_ptr<DwarfView> open(const ElfFile& like,
                                         const std::vector<NamedBytes>& sections);

  DwarfView() = default;
  DwarfView(const DwarfView&) = delete;
  DwarfView& operator=(const DwarfView&) = delete;
  ~DwarfView();

  Dwarf* handle() const { return dwarf_; }

 private:
  bool add_section(std::size_t name, bool is_strings, Bytes bytes);

  std::vector<char> names_{'\0'};
  Elf* elf_ = nullptr;
  Dwarf* dwarf_ = nullptr;
};

// An attribute of the entry itself. The text is empty if there is none.
std::optional<Dwarf_Word> number_of(Dwarf_Die& entry, unsigned attribute);
std::string_view text_of(Dwarf_Die& entry, unsigned attribute);
// An offset or index into another section, which unlike number_of() the view need not hold.
std::optional<std::uint64_t> raw_offset(Dwarf_Die& entry, unsigned name);

}  // namespace dwell
