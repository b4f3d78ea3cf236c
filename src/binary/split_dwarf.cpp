#include "binary/split_dwarf.h"

#include <dwarf.h>

#include <algorithm>
#include <array>

#include "base/messages.h"
#include "binary/places.h"

namespace dwell {
namespace {

struct Part {
  std::string_view name;
  std::uint32_t column;  // Its DW_SECT_ number in a package; 0 if all units share it.
};

constexpr std::array<Part, 5> kParts{{{".debug_info", 1},
                                      {".debug_abbrev", 3},
                                      {".debug_str_offsets", 6},
                                      {".debug_rnglists", 8},
                                      {".debug_str", 0}}};

Bytes slice(Bytes bytes, std::uint64_t offset, std::uint64_t size = UINT64_MAX) {
  if (offset > bytes.size()) return {};
  return bytes.subspan(offset, std::min<std::uint64_t>(size, bytes.size() - offset));
}

template <class T>
T element(Bytes array, std::uint64_t index) {
  return ByteCursor(slice(array, index * sizeof(T))).read<T>();
}

// The unit's share of a package's section, by .debug_cu_index (DWARF 5, section 7.3.5.3).
Bytes share_of(Bytes section, Bytes index, std::uint64_t id, std::uint32_t column) {
  ByteCursor cursor(index);
  cursor.take(4);  // The version. GNU's for DWARF 4 has the same layout.
  const std::uint64_t columns = cursor.read<std::uint32_t>();
  const std::uint64_t units = cursor.read<std::uint32_t>();
  const std::uint64_t slots = cursor.read<std::uint32_t>();
  const Bytes ids = cursor.take(slots * 8);
  const Bytes rows = cursor.take(slots * 4);
  const Bytes headings = cursor.take(columns * 4);
  const Bytes offsets = cursor.take(units * columns * 4);
  const Bytes sizes = cursor.take(units * columns * 4);
  for (std::uint64_t slot = 0; cursor.ok() && slot < slots; ++slot) {
    if (element<std::uint64_t>(ids, slot) != id) continue;
    for (std::uint64_t i = 0; i < columns; ++i) {
      if (element<std::uint32_t>(headings, i) != column) continue;
      const std::uint64_t cell = (element<std::uint32_t>(rows, slot) - 1) * columns + i;
      return slice(section, element<std::uint32_t>(offsets, cell),
                   element<std::uint32_t>(sizes, cell));
    }
  }
  return {};
}

std::optional<std::uint64_t> id_of(Dwarf_CU* unit, std::uint8_t wanted_type) {
  std::uint8_t type = 0;
  std::uint64_t id = 0;
  if (dwarf_cu_info(unit, nullptr, &type, nullptr, nullptr, &id, nullptr, nullptr) != 0 ||
      type != wanted_type) {
    return std::nullopt;
  }
  return id;
}

}  // namespace

std::ptrdiff_t SplitUnit::ranges_offset(Dwarf_Die& entry) const {
  const std::optional<std::uint64_t> value = raw_offset(entry, DW_AT_ranges);
  if (!value) return 0;
  Dwarf_Attribute attribute;
  if (!dwarf_hasform(dwarf_attr(&entry, DW_AT_ranges, &attribute), DW_FORM_rnglistx)) {
    return static_cast<std::ptrdiff_t>(ranges_base + *value);
  }
  // An index into the offsets that follow the section's header, and count from its end.
  const bool wide = element<std::uint32_t>(range_lists, 0) == UINT32_MAX;
  const std::uint64_t header = wide ? 20 : 12;
  const Bytes offsets = slice(range_lists, header);
  return static_cast<std::ptrdiff_t>(header + (wide ? element<std::uint64_t>(offsets, *value)
                                                    : element<std::uint32_t>(offsets, *value)));
}

SplitDwarf::SplitDwarf(const ModuleOrigin& origin, const ElfFile& skeletons,
                       const DebugSearch& search)
    : origin_(origin), skeletons_(skeletons), search_(search) {}

const std::vector<std::unique_ptr<ElfFile>>& SplitDwarf::packages() {
  if (packages_) return *packages_;
  const std::string path = module_path(origin_) + ".dwp";
  std::vector<FilePlace> places = places_named(search_, name_of(path));
  add_in_both_roots(places, origin_, path);
  if (skeletons_.name() != origin_.path) {
    add_in_both_roots(places, origin_, skeletons_.name() + ".dwp");
  }
  packages_.emplace();
  for (const FilePlace& place : places) {
    if (auto package = open_elf_at(place)) packages_->push_back(std::move(package));
  }
  return *packages_;
}

std::unique_ptr<SplitUnit> SplitDwarf::join(Dwarf_Die& skeleton, std::uint64_t id,
                                            const ElfFile& file) const {
  auto unit = std::make_unique<SplitUnit>();
  const auto index = file.section(".debug_cu_index");
  std::vector<NamedBytes> sections = sections_of(skeletons_, {".debug_ranges"});
  for (const Part& part : kParts) {
    const auto section = file.section(std::string(part.name) + ".dwo");
    if (!section) continue;
    const Bytes bytes = index && part.column != 0
                            ? share_of(section->bytes, index->bytes, id, part.column)
                            : section->bytes;
    sections.push_back({part.name, bytes});
    if (part.name == ".debug_rnglists") unit->range_lists = bytes;
  }
  if (const auto addresses = skeletons_.section(".debug_addr")) {
    const auto base = raw_offset(skeleton, DW_AT_addr_base);
    const auto gnu_base = raw_offset(skeleton, DW_AT_GNU_addr_base);
    sections.push_back(
        {".debug_addr", slice(addresses->bytes, base.value_or(gnu_base.value_or(0)))});
  }
  unit->view = DwarfView::open(skeletons_, sections);
  if (!unit->view) return nullptr;
  unit->ranges_base = raw_offset(skeleton, DW_AT_GNU_ranges_base).value_or(0);
  dwarf_lowpc(&skeleton, &unit->base_address);
  Dwarf_CU* next = nullptr;
  while (dwarf_get_units(unit->view->handle(), next, &next, nullptr, nullptr, &unit->root,
                         nullptr) == 0) {
    if (id_of(next, DW_UT_split_compile) == id) return unit;
  }
  return nullptr;
}

std::unique_ptr<SplitUnit> SplitDwarf::find(Dwarf_Die& skeleton) {
  std::string path(text_of(skeleton, DW_AT_dwo_name));
  if (path.empty()) path = text_of(skeleton, DW_AT_GNU_dwo_name);
  if (path.empty()) return nullptr;
  const std::uint64_t id = id_of(skeleton.cu, DW_UT_skeleton)
                               .value_or(number_of(skeleton, DW_AT_GNU_dwo_id).value_or(0));
  for (const std::unique_ptr<ElfFile>& package : packages()) {
    if (auto unit = join(skeleton, id, *package)) return unit;
  }
  std::vector<FilePlace> places = places_named(search_, name_of(path));
  const std::string beside = folder_of(module_path(origin_));
  const std::string built = join_path(text_of(skeleton, DW_AT_comp_dir), path);
  add_in_both_roots(places, origin_, join_path(beside, built));
  add_in_both_roots(places, origin_, join_path(beside, name_of(path)));
  for (const FilePlace& place : places) {
    std::unique_ptr<ElfFile> file = open_elf_at(place);
    std::unique_ptr<SplitUnit> unit = file ? join(skeleton, id, *file) : nullptr;
    if (!unit) continue;
    file->close_descriptor();  // A program has thousands of these.
    unit->file = std::move(file);
    return unit;
  }
  if (!std::exchange(warned_, true)) {
    warn("cannot find a " + built + " that matches " + origin_.path +
             ", so inlined frames are missing",
         "pass --debug-dir with the folder that holds its .dwo or .dwp files");
  }
  return nullptr;
}

}  // namespace dwell
