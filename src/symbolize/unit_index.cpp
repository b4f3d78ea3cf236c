#include "symbolize/unit_index.h"

#include <dwarf.h>

namespace dwell {
namespace {

// Beyond any real program, and well within the stack.
constexpr unsigned kMaxDepth = 512;

bool is_named_scope(int tag) {
  return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_class_type ||
         tag == DW_TAG_structure_type || tag == DW_TAG_union_type || tag == DW_TAG_subprogram;
}

bool is_block(int tag) {
  return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

}  // namespace

std::vector<AddressRange> RangeReader::ranges_of(Dwarf_Die& entry) const {
  std::vector<AddressRange> ranges;
  Dwarf_Addr base = split != nullptr ? split->base_address : 0;
  std::ptrdiff_t offset = split != nullptr ? split->ranges_offset(entry) : 0;
  // To dwarf_ranges() an offset of 0 means "begin", and it then takes a base address of 0.
  const Dwarf_Addr missed = offset == 0 && dwarf_hasattr(&entry, DW_AT_ranges) != 0 ? base : 0;
  AddressRange range;
  while ((offset = dwarf_ranges(&entry, offset, &base, &range.start, &range.end)) > 0) {
    if (base == 0) range = {range.start + missed, range.end + missed};
    if (range.start >= raw(start_of_code) && range.start < range.end) ranges.push_back(range);
  }
  if (offset < 0) file->report_damage();
  return ranges;
}

UnitIndex::UnitIndex(Dwarf_Die root, RangeReader reader)
    : dwarf_(dwarf_cu_getdwarf(root.cu)), reader_(reader) {
  index_scope(root, 0);
  functions_.seal();
  scopes_.seal();
}

template <class Visit>
void UnitIndex::for_children(Dwarf_Die& parent, unsigned depth, const Visit& visit) const {
  Dwarf_Die child;
  int status = depth < kMaxDepth ? dwarf_child(&parent, &child) : -1;
  for (; status == 0; status = dwarf_siblingof(&child, &child)) visit(child, dwarf_tag(&child));
  if (status < 0) reader_.file->report_damage();
}

// Returns the offset of the last function within the scope, or 0.
Dwarf_Off UnitIndex::index_scope(Dwarf_Die& scope, unsigned depth) {
  Dwarf_Off last = 0;
  for_children(scope, depth, [&](Dwarf_Die& child, int tag) {
    if (!is_named_scope(tag) && !is_block(tag)) return;
    const Dwarf_Off offset = dwarf_dieoffset(&child);
    if (tag == DW_TAG_subprogram) {
      last = offset;
      if (dwarf_hasattr(&child, DW_AT_declaration) == 0) {
        for (const AddressRange range : reader_.ranges_of(child)) {
          functions_.add(range.start, range.end, offset);
        }
      }
    }
    const Dwarf_Off inner = index_scope(child, depth + 1);
    if (inner == 0) return;
    last = inner;
    if (is_named_scope(tag)) scopes_.add(offset + 1, inner + 1, offset);
  });
  return last;
}

void UnitIndex::index_calls(Dwarf_Die& parent, unsigned depth,
                            std::vector<InlinedCall>& calls) const {
  for_children(parent, depth, [&](Dwarf_Die& child, int tag) {
    if (tag == DW_TAG_inlined_subroutine) {
      for (const AddressRange range : reader_.ranges_of(child)) {
        calls.push_back({range, dwarf_dieoffset(&child), depth});
      }
    }
    if (tag == DW_TAG_inlined_subroutine || is_block(tag)) index_calls(child, depth + 1, calls);
  });
}

Dwarf_Die UnitIndex::entry_at(Dwarf_Off offset) const {
  Dwarf_Die entry{};
  dwarf_offdie(dwarf_, offset, &entry);
  return entry;
}

std::vector<Dwarf_Die> UnitIndex::calls_at(FileAddress address) {
  const auto functions = functions_.covering(raw(address));
  if (functions.empty()) return {};
  std::vector<Dwarf_Die> chain{entry_at(functions.front().value)};
  const auto [known, is_new] = calls_.try_emplace(functions.front().value);
  if (is_new) index_calls(chain.front(), 0, known->second);
  // Callers come before their callees. Where two siblings overlap, the first is taken.
  unsigned depth = 0;
  for (const InlinedCall& call : known->second) {
    if (call.depth < depth || raw(address) < call.range.start || raw(address) >= call.range.end) {
      continue;
    }
    chain.push_back(entry_at(call.entry));
    depth = call.depth + 1;
  }
  return chain;
}

std::optional<Dwarf_Die> UnitIndex::scope_of(Dwarf_Die& entry) const {
  const auto scopes = scopes_.covering(dwarf_dieoffset(&entry));
  if (scopes.empty()) return std::nullopt;
  return entry_at(scopes.front().value);
}

}  // namespace dwell
