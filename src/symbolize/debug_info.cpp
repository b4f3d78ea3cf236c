#include "symbolize/debug_info.h"

#include <dwarf.h>

#include "binary/elf_tables.h"
#include "symbolize/names.h"

namespace dwell {
namespace {

// References can form a loop in a damaged file.
constexpr unsigned kMaxLinks = 32;

std::unique_ptr<DwarfView> view_of(const ElfFile& file) {
  std::vector<NamedBytes> sections = sections_of(
      file, {".debug_info", ".debug_abbrev", ".debug_aranges", ".debug_str", ".debug_line_str",
             ".debug_str_offsets", ".debug_addr", ".debug_ranges", ".debug_rnglists"});
  // With a .debug_line, libdw accepts a supplementary file that holds nothing but strings.
  static constexpr std::byte kNoLines[1]{};
  sections.push_back({".debug_line", kNoLines});
  std::unique_ptr<DwarfView> view = DwarfView::open(file, sections);
  if (!view) file.report_damage();
  return view;
}

std::optional<Dwarf_Die> follow(Dwarf_Die& entry, unsigned attribute) {
  Dwarf_Attribute found;
  if (dwarf_attr(&entry, attribute, &found) == nullptr) return std::nullopt;
  // libdw 0.188 looks for DWARF 5's form in the wrong file, but knows its GNU forerunner.
  if (found.form == DW_FORM_ref_sup4) found.form = DW_FORM_GNU_ref_alt;
  Dwarf_Die target;
  if (dwarf_formref_die(&found, &target) == nullptr) return std::nullopt;
  return target;
}

bool has_namespaces(Dwarf_Die& entry) {
  Dwarf_Die root;
  const int language = dwarf_srclang(dwarf_diecu(&entry, &root, nullptr, nullptr));
  return language != DW_LANG_C89 && language != DW_LANG_C && language != DW_LANG_C99 &&
         language != DW_LANG_C11 && language != DW_LANG_Go;
}

// What the demangler calls a scope that has no name.
std::string_view stand_in_for(int tag) {
  if (tag == DW_TAG_namespace) return "(anonymous namespace)";
  return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ? "" : "{unnamed type}";
}

}  // namespace

DebugInfo::DebugInfo(const ModuleOrigin& origin, const ElfFile& file, const DebugSearch& search)
    : file_(file),
      ranges_{&file, start_of_code(file)},
      supplement_(find_supplementary_file(origin, file, search)),
      supplement_view_(supplement_ ? view_of(*supplement_) : nullptr),
      view_(view_of(file)),
      split_dwarf_(origin, file, search) {
  if (!view_) return;
  if (supplement_view_) dwarf_setalt(view_->handle(), supplement_view_->handle());
  read_listed_units();
}

void DebugInfo::read_listed_units() {
  listed_units_.emplace();
  Dwarf_Aranges* list = nullptr;
  std::size_t count = 0;
  if (dwarf_getaranges(view_->handle(), &list, &count) != 0) return;
  for (std::size_t i = 0; i < count; ++i) {
    Dwarf_Addr start = 0;
    Dwarf_Word size = 0;
    Dwarf_Off unit = 0;
    dwarf_getarangeinfo(dwarf_onearange(list, i), &start, &size, &unit);
    listed_units_->insert(unit);
    if (start >= raw(ranges_.start_of_code)) unit_ranges_.add(start, start + size, unit);
  }
  unit_ranges_.seal();
}

// Clang and Go leave their units out of .debug_aranges, even if others in the file are there.
void DebugInfo::read_unlisted_units() {
  Dwarf_Off next = 0;
  std::size_t header_size = 0;
  int status = 0;
  for (Dwarf_Off at = 0; (status = dwarf_nextcu(view_->handle(), at, &next, &header_size, nullptr,
                                                nullptr, nullptr)) == 0;
       at = next) {
    const Dwarf_Off offset = at + header_size;
    if (listed_units_->contains(offset)) continue;
    Dwarf_Die root;
    if (dwarf_offdie(view_->handle(), offset, &root) == nullptr) {
      status = -1;
      break;
    }
    for (const AddressRange range : ranges_.ranges_of(root)) {
      unit_ranges_.add(range.start, range.end, offset);
    }
  }
  if (status < 0) file_.report_damage();
  listed_units_.reset();
  unit_ranges_.seal();
}

DebugInfo::Unit& DebugInfo::unit_at(Dwarf_Off offset) {
  const auto [known, is_new] = units_.try_emplace(offset);
  Unit& unit = known->second;
  if (!is_new) return unit;
  Dwarf_Die root;
  if (dwarf_offdie(view_->handle(), offset, &root) == nullptr) {
    file_.report_damage();
    return unit;
  }
  if (const auto lines = raw_offset(root, DW_AT_stmt_list)) {
    unit.lines = LineTable(file_, *lines, text_of(root, DW_AT_comp_dir), ranges_.start_of_code);
  }
  unit.split = split_dwarf_.find(root);
  unit.index = &index_of(unit.split ? unit.split->root : root, unit.split.get());
  return unit;
}

UnitIndex& DebugInfo::index_of(Dwarf_Die& entry, const SplitUnit* split) {
  Dwarf_Die root{};
  dwarf_diecu(&entry, &root, nullptr, nullptr);
  RangeReader reader = ranges_;
  reader.split = split;
  return indexes_.try_emplace(entry.cu, root, reader).first->second;
}

// From the mangled name if there is one. GCC gives none to an inlined function that is local to
// its file, so then the name is put together from the scopes around its declaration.
std::string DebugInfo::qualified_name(Dwarf_Die entry, unsigned depth) {
  std::string_view name;
  for (unsigned links = 0; links < kMaxLinks; ++links) {
    for (const unsigned attribute : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name}) {
      const std::string_view symbol = text_of(entry, attribute);
      if (is_mangled(symbol)) return bare_name(symbol);
    }
    if (name.empty()) name = text_of(entry, DW_AT_name);
    std::optional<Dwarf_Die> next = follow(entry, DW_AT_abstract_origin);
    if (!next) next = follow(entry, DW_AT_specification);
    if (!next) break;
    entry = *next;
  }
  if (name.empty() && depth > 0) name = stand_in_for(dwarf_tag(&entry));
  if (name.empty() || depth >= kMaxLinks || !has_namespaces(entry)) return std::string(name);
  const std::optional<Dwarf_Die> scope = index_of(entry).scope_of(entry);
  std::string outer = scope ? qualified_name(*scope, depth + 1) : "";
  constexpr std::string_view kUnnamed = "{unnamed type}";
  if (name.starts_with("operator()") && outer.ends_with(kUnnamed)) {
    outer.replace(outer.size() - kUnnamed.size(), kUnnamed.size(), "{lambda}");
  }
  return outer.empty() ? std::string(name) : outer + "::" + std::string(name);
}

const std::string& DebugInfo::function_name(Dwarf_Die& entry) {
  const Dwarf_Die function = follow(entry, DW_AT_abstract_origin).value_or(entry);
  const auto [known, is_new] = names_.try_emplace(function.addr);
  if (is_new) known->second = qualified_name(entry, 0);
  return known->second;
}

std::vector<SourceFrame> DebugInfo::frames_at(FileAddress address) {
  auto candidates = unit_ranges_.covering(raw(address));
  if (candidates.empty() && listed_units_) {
    read_unlisted_units();
    candidates = unit_ranges_.covering(raw(address));
  }
  if (candidates.empty()) return {};
  // Every unit that instantiated an inline function may claim the copy that the linker kept, which
  // is the first.
  Dwarf_Off first = candidates.front().value;
  for (const auto& candidate : candidates) first = std::min(first, candidate.value);
  Unit& unit = unit_at(first);
  std::vector<Dwarf_Die> calls;
  if (unit.index != nullptr) calls = unit.index->calls_at(address);

  std::vector<SourceFrame> frames{{calls.empty() ? "" : function_name(calls.front())}};
  // A frame's line is where it makes the next call. A call without a name is left out, and the
  // frame around it keeps the line that it has.
  bool placed = false;
  const auto place_last_frame = [&](SourceLine source) {
    if (std::exchange(placed, true)) return;
    frames.back().file = unit.lines.path_of(source.file);
    frames.back().line = frames.back().file.empty() ? 0 : source.line;
  };
  for (std::size_t i = 1; i < calls.size(); ++i) {
    place_last_frame(
        {static_cast<std::uint32_t>(number_of(calls[i], DW_AT_call_file).value_or(UINT32_MAX)),
         static_cast<std::uint32_t>(number_of(calls[i], DW_AT_call_line).value_or(0))});
    const std::string& name = function_name(calls[i]);
    if (name.empty()) continue;
    frames.push_back({name});
    placed = false;
  }
  place_last_frame(unit.lines.line_at(address));
  return frames;
}

}  // namespace dwell
