// What names frames: ELF files with their DWARF, Go's table, symbols, JIT maps and kallsyms.
#include <sys/mman.h>

#include "base/embedded.h"
#include "base/error.h"
#include "base/text.h"
#include "binary/go_table.h"
#include "binary/kernel_files.h"
#include "binary/load_segments.h"
#include "fuzz/parsers/elf_image.h"
#include "fuzz/parsers/parsers.h"
#include "symbolize/names.h"
#include "symbolize/symbolizer.h"
#include "unwind/go_rules.h"
#include "unwind/rule_table.h"

DWELL_EMBEDDED(fuzz_dwarf4)
DWELL_EMBEDDED(fuzz_compressed)

namespace dwell::test {
namespace {

using namespace std::string_literals;

constexpr std::uint64_t kText = 0x1000;

std::size_t run_elf(std::string_view input) {
  std::unique_ptr<ElfFile> file;
  try {
    file = elf_of(input);
  } catch (const Error&) {
    return 0;
  }
  load_segments(*file);
  RuleTable(*file).find(file->address_of_section(".text").value_or(FileAddress{}), false);
  ModuleSymbolizer symbolizer({.path = "/nowhere/fuzz"}, file->reopen(), {.debuginfod = false});
  std::size_t frames = 0;
  for (const char* section : {".text", ".plt", ".bss"}) {
    const std::uint64_t start = raw(file->address_of_section(section).value_or(file->entry()));
    for (std::uint64_t offset = 0; offset < 192; offset += 24) {
      const FileAddress address{start + offset};
      symbolizer.variable_at(address);
      for (const SourceFrame& frame : symbolizer.frames_at(address)) {
        DWELL_CHECK(valid_utf8(frame.function + frame.file) == frame.function + frame.file);
        frames += frame.line != 0 ? 1 : 0;
      }
    }
  }
  return frames;
}

std::size_t run_go_table(std::string_view input) {
  const auto file =
      elf_with({{".go.buildinfo", "go"}, {".gopclntab", input}, {".text", "x", kText}});
  const std::optional<GoTable> table = GoTable::read(*file);
  std::size_t lines = 0;
  for (std::uint64_t address = kText - 8; table && address < kText + 64; address += 8) {
    go_rule(*table, FileAddress{address});
    const auto entry = table->entry_at(FileAddress{address});
    if (entry && !valid_utf8(entry->function).empty() && !valid_utf8(entry->file).empty()) ++lines;
  }
  return lines;
}

// One function of 32 bytes, as Go 1.20 describes it.
std::string go_table() {
  const std::string names = "main.f\0"s, units = packed(0U), files = "f.go\0"s;
  const std::string values = "\0\x02\x20\0"s;  // From offset 1: the value 0, for 32 bytes.
  const std::string functions =
      packed(0U, 16U, 32U, 0U, /* its record: */ 0U, 0U, 0U, 0U, 1U, 1U, 1U, 0U, 0U, 0U, 0U);
  std::string header = packed(0xfffffff1U, 0x08010000U, std::uint64_t{1}, std::uint64_t{1}, kText);
  const std::uint64_t header_size = header.size() + 5 * sizeof header_size;
  std::string parts;
  for (const std::string& part : {names, units, files, values, functions}) {
    header += packed(header_size + parts.size());
    parts += part;
  }
  return header + parts;
}

std::size_t run_symbol_name(std::string_view input) {
  DWELL_CHECK(input.starts_with(without_clone_suffix(input)));
  return bare_name(input) != input ? 1 : 0;
}

// It grows in two steps, as while its process runs.
std::size_t run_jit_map(std::string_view input) {
  const Fd file(memfd_create("fuzz", MFD_CLOEXEC));
  JitMap map(file.duplicate(), "fuzz");
  std::size_t named = 0;
  for (const auto part : {input.substr(0, input.size() / 2), input.substr(input.size() / 2)}) {
    DWELL_CHECK(write_all(file.get(), part));
    DWELL_CHECK(map.refresh() == !part.empty());
    for (std::uint64_t address = kText; address < kText + 256; address += 16) {
      const std::string_view name = map.function_at(ProcessAddress{address});
      DWELL_CHECK(valid_utf8(name) == name);
      named += name.empty() ? 0 : 1;
    }
  }
  return named;
}

std::size_t run_kallsyms(std::string_view input) {
  const KernelSymbols symbols(input);
  const std::uint64_t start = kernel_symbol_address(input, "_stext").value_or(kText);
  std::size_t named = 0;
  for (std::uint64_t offset = 0; offset < 256; offset += 16) {
    const std::string_view name = symbols.function_at(ProcessAddress{start + offset});
    DWELL_CHECK(input.find(name) != std::string_view::npos);
    named += name.empty() ? 0 : 1;
  }
  return named;
}

}  // namespace

FuzzedParser elf_parser() {
  return {run_elf,
          {std::string(embedded_fuzz_dwarf4()), std::string(embedded_fuzz_dwarf5()),
           std::string(embedded_fuzz_compressed())}};
}

FuzzedParser go_table_parser() { return {run_go_table, {go_table()}}; }

FuzzedParser symbol_name_parser() {
  return {run_symbol_name,
          {"_ZNSt6vectorIiSaIiEE9push_backERKi.isra.0", "_ZZ4mainENKUlvE_clB5cxx11Ev",
           "_ZN4core3fmt5write17h0123456789abcdefE.llvm.12", "_RNvCs1234_3app4work",
           "memcpy@@GLIBC_2.14"}};
}

FuzzedParser jit_map_parser() {
  return {run_jit_map, {"1000 80 JS:*outer a.js:1\n0x1020 0x10 int App.run(int)\r\n1070 40 last"}};
}

FuzzedParser kallsyms_parser() {
  return {run_kallsyms,
          {"ffffffff81000000 T _stext\nffffffff81000000 T start\nffffffff81000040 t __pfx_f\n"
           "ffffffff81000050 t f.isra.0\nffffffff81000020 t g\t[mod]\nffffffff81000090 D data\n"}};
}

}  // namespace dwell::test
