#include "doctor/needs.h"

#include <gelf.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace dwell::doctor {
namespace {

std::string string_at(const ElfFile& file, std::uint64_t address) {
  std::array<std::byte, 4096> bytes{};
  const std::size_t size = file.read(FileAddress{address}, bytes);
  return std::string(ByteCursor(Bytes(bytes).first(size)).c_string());
}

std::vector<Elf64_Dyn> dynamic_entries(const ElfFile& file, const GElf_Phdr& segment) {
  constexpr std::uint64_t kMost = 4096;
  std::vector<Elf64_Dyn> entries(std::min(segment.p_filesz / sizeof(Elf64_Dyn), kMost));
  file.read(FileAddress{segment.p_vaddr}, std::as_writable_bytes(std::span(entries)));
  entries.erase(std::find_if(entries.begin(), entries.end(),
                             [](const Elf64_Dyn& entry) { return entry.d_tag == DT_NULL; }),
                entries.end());
  return entries;
}

}  // namespace

Folders folders_in(std::string list, const std::string& origin) {
  for (const std::string_view name : {"${ORIGIN}", "$ORIGIN"}) {
    for (std::size_t at = 0; (at = list.find(name, at)) != std::string::npos; at += origin.size()) {
      list.replace(at, name.size(), origin);
    }
  }
  std::replace(list.begin(), list.end(), '\n', ':');
  Folders folders;
  for (const std::string_view folder : split(list, ':')) {
    if (!folder.empty()) folders.emplace_back(folder);
  }
  return folders;
}

// Through the program headers, like the loader: a binary need not have sections.
Needs needs_of(const ElfFile& file, const std::string& origin) {
  Needs needs;
  std::vector<Elf64_Dyn> entries;
  GElf_Phdr segment{};
  for (int i = 0; file.is_x86_64() && gelf_getphdr(file.handle(), i, &segment) != nullptr; ++i) {
    if (segment.p_type == PT_INTERP) needs.loader = string_at(file, segment.p_vaddr);
    if (segment.p_type == PT_DYNAMIC) entries = dynamic_entries(file, segment);
  }
  std::uint64_t strings = 0;
  for (const Elf64_Dyn& entry : entries) {
    if (entry.d_tag == DT_STRTAB) strings = entry.d_un.d_ptr;
  }
  for (const Elf64_Dyn& entry : entries) {
    const auto text = [&] { return string_at(file, strings + entry.d_un.d_val); };
    if (entry.d_tag == DT_NEEDED) needs.libraries.push_back(text());
    if (entry.d_tag == DT_RPATH) needs.rpath = folders_in(text(), origin);
    if (entry.d_tag == DT_RUNPATH) needs.runpath = folders_in(text(), origin);
  }
  return needs;
}

std::vector<ConfiguredPath> parse_loader_config(std::string_view text) {
  std::vector<ConfiguredPath> paths;
  for (std::string_view line : split(text, '\n')) {
    line = line.substr(0, line.find('#'));
    const std::string_view first = take_word(line);
    if (first.starts_with('/')) paths.push_back({std::string(first)});
    if (first == "include") paths.push_back({std::string(trim(line)), true});
  }
  return paths;
}

std::optional<std::string_view> interpreter_of(std::string_view head) {
  if (!head.starts_with("#!")) return std::nullopt;
  std::string_view line = head.substr(2, head.find('\n') - 2);
  std::string_view interpreter = take_word(line);
  for (const bool through_env = interpreter.ends_with("/env"); through_env && !line.empty();) {
    interpreter = take_word(line);
    if (!interpreter.starts_with('-')) break;
  }
  return interpreter;
}

}  // namespace dwell::doctor
