#include "binary/kernel_files.h"

#include <fmt/core.h>
#include <gelf.h>

#include "base/error.h"
#include "base/text.h"
#include "binary/elf_tables.h"

namespace dwell {
namespace {

std::string running_kernel_build_id() {
  const std::string notes = read_file("/sys/kernel/notes").value_or("");
  for (ByteCursor cursor(std::as_bytes(std::span(notes))); cursor.remaining() > 0;) {
    const auto note = cursor.read<Elf64_Nhdr>();
    const Bytes owner = cursor.take((note.n_namesz + std::uint64_t{3}) / 4 * 4);
    const Bytes content = cursor.take((note.n_descsz + std::uint64_t{3}) / 4 * 4);
    if (cursor.ok() && note.n_type == NT_GNU_BUILD_ID && ByteCursor(owner).c_string() == "GNU") {
      return to_hex(content.first(note.n_descsz));
    }
  }
  return "";
}

std::string symbols_in(const ElfFile& image) {
  std::string text;
  const ElfTables tables(image);
  const SymbolSection symbols = tables.symbols(false);
  GElf_Sym symbol{};
  for (int i = 0; gelf_getsym(symbols.data, i, &symbol) != nullptr; ++i) {
    const char* name = tables.name_of(symbols, symbol);
    const unsigned type = GELF_ST_TYPE(symbol.st_info);
    // Functions in assembly have no type. ARM's marks of code and data begin with $.
    if (*name == '\0' || *name == '$' || type > STT_FUNC) continue;
    text += fmt::format("{:x} {} {}\n", symbol.st_value, type == STT_OBJECT ? 'd' : 't', name);
  }
  return text;
}

// A kernel that hides its addresses gives zeros, and perf caches those as well.
bool has_addresses(std::string_view symbols) {
  return kernel_symbol_address(symbols, "_stext") || kernel_symbol_address(symbols, "_text");
}

}  // namespace

std::string kernel_symbols_of(const std::string& build_id, const std::string& release,
                              const BinaryFinder& finder, const std::string& own_path) {
  const Fd cached = finder.in_cache(build_id, "kallsyms");
  std::string symbols = cached ? read_all(cached.get()).value_or("") : "";
  if (has_addresses(symbols)) return symbols;
  if (build_id == running_kernel_build_id()) symbols = read_file(own_path).value_or("");
  if (has_addresses(symbols)) return symbols;
  const std::string path = "/boot/vmlinux-" + release;
  Fd image = finder.find({path, build_id}).file;
  try {
    return image ? symbols_in(*ElfFile::open(std::move(image), path)) : "";
  } catch (const Error&) {
    return "";
  }
}

std::optional<std::uint64_t> kernel_symbol_address(std::string_view symbols,
                                                   std::string_view name) {
  const std::size_t at = symbols.find(fmt::format(" {}\n", name));
  if (at == std::string_view::npos) return std::nullopt;
  std::string_view line = symbols.substr(symbols.rfind('\n', at) + 1);
  const auto address = parse_integer<std::uint64_t>(take_word(line), 16);
  return address == 0U ? std::nullopt : address;
}

}  // namespace dwell
