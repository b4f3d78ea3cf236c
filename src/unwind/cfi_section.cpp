#include "unwind/cfi_section.h"

#include <dwarf.h>

#include <algorithm>
#include <limits>

#include "base/registers.h"

namespace dwell {
namespace {

constexpr std::uint32_t kMost32 = std::numeric_limits<std::uint32_t>::max();

// The low four bits of an encoding give the number's form, and the high ones what it counts from.
std::uint64_t read_number(ByteCursor& cursor, std::uint8_t encoding) {
  switch (encoding & 0x0f) {
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8: return cursor.read<std::uint64_t>();
    case DW_EH_PE_udata4: return cursor.read<std::uint32_t>();
    case DW_EH_PE_sdata4: return cursor.read<std::int32_t>();
    case DW_EH_PE_udata2: return cursor.read<std::uint16_t>();
    case DW_EH_PE_sdata2: return cursor.read<std::int16_t>();
    case DW_EH_PE_uleb128: return cursor.uleb128();
    case DW_EH_PE_sleb128: return cursor.sleb128();
    default: cursor.fail(); return 0;
  }
}

bool parse_augmentation(std::string_view letters, Bytes data, Cie& cie) {
  ByteCursor cursor(data);
  for (const char letter : letters) {
    switch (letter) {
      case 'R': cie.address_encoding = cursor.read<std::uint8_t>(); break;
      case 'P': read_number(cursor, cursor.read<std::uint8_t>()); break;
      case 'L': cursor.read<std::uint8_t>(); break;
      case 'S': cie.signal_frame = true; break;
      default: return false;
    }
  }
  return cursor.ok();
}

std::optional<Cie> parse_cie(Bytes body) {
  ByteCursor cursor(body);
  const auto version = cursor.read<std::uint8_t>();
  if (version != 1 && version != 3 && version != 4) return std::nullopt;
  const std::string_view augmentation = cursor.c_string();
  // The sizes of an address and of a segment selector.
  if (version == 4 && cursor.read<std::uint16_t>() != 8) return std::nullopt;

  Cie cie;
  cie.code_factor = cursor.uleb128();
  cie.data_factor = cursor.sleb128();
  const std::uint64_t return_column = version == 1 ? cursor.read<std::uint8_t>() : cursor.uleb128();
  if (return_column != raw(Reg::ip)) return std::nullopt;
  if (!augmentation.empty()) {
    cie.has_augmentation_data = true;
    if (augmentation[0] != 'z' ||
        !parse_augmentation(augmentation.substr(1), cursor.take(cursor.uleb128()), cie)) {
      return std::nullopt;
    }
  }
  cie.instructions = cursor.take(cursor.remaining());
  return cursor.ok() ? std::optional(cie) : std::nullopt;
}

}  // namespace

CfiSection::CfiSection(ElfFile::Section section, CfiFormat format)
    : section_(section), format_(format) {
  std::uint64_t offset = 0;
  while (const std::optional<Entry> entry = offset < kMost32 ? entry_at(offset) : std::nullopt) {
    const std::optional<Fde> fde = parse_fde(*entry);
    // Linkers leave the FDEs of discarded functions in .debug_frame, at address 0.
    if (fde && fde->start != 0 && fde->size != 0 && fde->size <= kMost32) {
      functions_.push_back(
          {fde->start, static_cast<std::uint32_t>(fde->size), static_cast<std::uint32_t>(offset)});
    }
    offset = entry->end;
  }
  // A merge sort, since the entries come in long ascending runs.
  std::stable_sort(functions_.begin(), functions_.end(),
                   [](const Function& a, const Function& b) { return a.start < b.start; });
  functions_.shrink_to_fit();
}

const CfiSection::Function* CfiSection::function_at(FileAddress address) const {
  const auto after = std::partition_point(
      functions_.begin(), functions_.end(),
      [&](const Function& function) { return function.start <= raw(address); });
  if (after == functions_.begin()) return nullptr;
  const Function& function = *std::prev(after);
  return raw(address) - function.start < function.size ? &function : nullptr;
}

std::optional<Fde> CfiSection::fde_at(std::uint64_t offset) {
  const std::optional<Entry> entry = entry_at(offset);
  return entry ? parse_fde(*entry) : std::nullopt;
}

std::uint64_t CfiSection::read_address(ByteCursor& cursor, Bytes bytes, const Cie& cie) const {
  const std::uint64_t here =
      raw(section_.address) + (bytes.data() - section_.bytes.data()) + cursor.position();
  const std::uint64_t number = read_number(cursor, cie.address_encoding);
  switch (cie.address_encoding & 0xf0) {
    case DW_EH_PE_absptr: return number;
    case DW_EH_PE_pcrel: return here + number;
    default: cursor.fail(); return 0;
  }
}

std::optional<CfiSection::Entry> CfiSection::entry_at(std::uint64_t offset) const {
  ByteCursor outer(section_.bytes);
  outer.take(offset);
  std::uint64_t length = outer.read<std::uint32_t>();
  const bool wide = length == kMost32;
  if (wide) length = outer.read<std::uint64_t>();
  const std::uint64_t id_offset = outer.position();

  ByteCursor cursor(outer.take(length));
  const bool wide_id = wide && format_ == CfiFormat::debug_frame;
  const std::uint64_t id = wide_id ? cursor.read<std::uint64_t>() : cursor.read<std::uint32_t>();
  if (!cursor.ok()) return std::nullopt;  // Also at the length of 0 that ends .eh_frame.

  Entry entry{.body = cursor.take(cursor.remaining()), .end = outer.position()};
  if (format_ == CfiFormat::eh_frame) {
    if (id != 0) entry.cie_offset = id_offset - id;
  } else if (id != (wide ? ~std::uint64_t{0} : kMost32)) {
    entry.cie_offset = id;
  }
  return entry;
}

std::optional<Fde> CfiSection::parse_fde(const Entry& entry) {
  Fde fde{.cie = entry.cie_offset ? cie_at(*entry.cie_offset) : nullptr};
  if (fde.cie == nullptr) return std::nullopt;
  ByteCursor cursor(entry.body);
  fde.start = read_address(cursor, entry.body, *fde.cie);
  fde.size = read_number(cursor, fde.cie->address_encoding);
  if (fde.cie->has_augmentation_data) cursor.take(cursor.uleb128());
  fde.instructions = cursor.take(cursor.remaining());
  return cursor.ok() ? std::optional(fde) : std::nullopt;
}

const Cie* CfiSection::cie_at(std::uint64_t offset) {
  const auto [place, is_new] = cies_.try_emplace(offset);
  if (is_new) {
    const std::optional<Entry> entry = entry_at(offset);
    if (entry && !entry->cie_offset) place->second = parse_cie(entry->body);
  }
  return place->second ? &*place->second : nullptr;
}

}  // namespace dwell
