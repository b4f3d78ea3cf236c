#include "symbolize/x86_64/plt.h"

#include <algorithm>
#include <unordered_map>

#include "binary/elf_tables.h"

namespace dwell {
namespace {

using namespace std::string_view_literals;

// The function that each slot of the global offset table will point to.
std::unordered_map<std::uint64_t, std::string_view> slot_targets(const ElfFile& binary,
                                                                 const SymbolTable& functions) {
  std::unordered_map<std::uint64_t, std::string_view> targets;
  const ElfTables tables(binary);
  const SymbolSection symbols = tables.symbols(true);
  for (Elf_Data* relocations : tables.all(SHT_RELA)) {
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(relocations, i, &relocation) != nullptr; ++i) {
      const auto type = GELF_R_TYPE(relocation.r_info);
      GElf_Sym symbol;
      if (type == R_X86_64_IRELATIVE) {
        const auto resolver = functions.find(static_cast<FileAddress>(relocation.r_addend));
        if (resolver) targets[relocation.r_offset] = resolver->name;
      } else if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT) &&
                 gelf_getsym(symbols.data, static_cast<int>(GELF_R_SYM(relocation.r_info)),
                             &symbol) != nullptr) {
        targets[relocation.r_offset] = tables.name_of(symbols, symbol);
      }
    }
  }
  return targets;
}

// The slot that a stub jumps through. Linkers order and size their stubs differently, but all
// start them with this jump.
std::optional<std::uint64_t> slot_of(Bytes stub, std::uint64_t address) {
  ByteCursor cursor(stub);
  const auto skip = [&](std::string_view code) {
    const std::string_view text(reinterpret_cast<const char*>(stub.data()), stub.size());
    return text.substr(cursor.position()).starts_with(code) && !cursor.take(code.size()).empty();
  };
  skip("\xf3\x0f\x1e\xfa"sv);                    // endbr64
  if (skip("\x41\xbb"sv)) cursor.take(4);        // mov $index, %r11d
  skip("\xf2"sv);                                // bnd
  if (!skip("\xff\x25"sv)) return std::nullopt;  // jmp *slot(%rip)
  const auto distance = cursor.read<std::int32_t>();
  return address + cursor.position() + distance;
}

}  // namespace

PltStubs::PltStubs(const ElfFile& binary, const SymbolTable& functions) {
  if (!binary.is_x86_64()) return;
  const auto targets = slot_targets(binary, functions);
  for (const std::string_view name : {".plt", ".plt.sec", ".plt.got", ".iplt"}) {
    const auto section = binary.section(name);
    // Stubs take 8 or 16 bytes. Where they take 8, the next one starts nearer and so wins.
    for (std::size_t at = 0; section && at < section->bytes.size(); at += 8) {
      const std::size_t size = std::min<std::size_t>(16, section->bytes.size() - at);
      const std::uint64_t start = raw(section->address) + at;
      const auto slot = slot_of(section->bytes.subspan(at, size), start);
      if (!slot) continue;
      const auto target = targets.find(*slot);
      stubs_.add(start, start + size, target != targets.end() ? target->second : "");
    }
  }
  stubs_.seal();
}

std::optional<std::string_view> PltStubs::target_at(FileAddress address) const {
  const auto stubs = stubs_.covering(raw(address));
  if (stubs.empty() || stubs.front().value.empty()) return std::nullopt;
  return stubs.front().value;
}

}  // namespace dwell
