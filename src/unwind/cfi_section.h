// The entries of an .eh_frame or .debug_frame section: an FDE for each function, which shares a
// CIE with others.
#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "binary/elf_file.h"

namespace dwell {

enum class CfiFormat : std::uint8_t { eh_frame, debug_frame };

struct Cie {
  std::uint64_t code_factor = 1;
  std::int64_t data_factor = 1;
  std::uint8_t address_encoding = 0;
  bool has_augmentation_data = false;
  bool signal_frame = false;
  Bytes instructions;
};

struct Fde {
  const Cie* cie = nullptr;
  std::uint64_t start = 0;
  std::uint64_t size = 0;
  Bytes instructions;
};

class CfiSection {
 public:
  struct Function {
    std::uint64_t start = 0;
    std::uint32_t size = 0;
    std::uint32_t entry = 0;  // The FDE's offset in the section.
  };

  // Indexes the FDEs in one pass over their headers, and passes over damaged ones. This serves
  // static binaries and .debug_frame too, which have no .eh_frame_hdr.
  CfiSection(ElfFile::Section section, CfiFormat format);

  const std::vector<Function>& functions() const { return functions_; }  // By address.
  const Function* function_at(FileAddress address) const;
  std::optional<Fde> fde_at(std::uint64_t offset);

  // Reads an address as `cie` encodes it. The cursor must be over `bytes`, a part of the section.
  std::uint64_t read_address(ByteCursor& cursor, Bytes bytes, const Cie& cie) const;

 private:
  struct Entry {
    Bytes body;                               // What follows the id.
    std::optional<std::uint64_t> cie_offset;  // Unset in a CIE.
    std::uint64_t end = 0;
  };

  std::optional<Entry> entry_at(std::uint64_t offset) const;
  std::optional<Fde> parse_fde(const Entry& entry);
  const Cie* cie_at(std::uint64_t offset);

  ElfFile::Section section_;
  CfiFormat format_;
  std::unordered_map<std::uint64_t, std::optional<Cie>> cies_;
  std::vector<Function> functions_;
};

}  // namespace dwell
