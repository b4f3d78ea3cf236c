// An ELF file, read through its descriptor. Everything in it is untrusted.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/byte_cursor.h"
#include "base/fd.h"
#include "base/ids.h"

struct Elf;

namespace dwell {

// One object serves one thread at a time, as libelf requires; reopen() gives another.
class ElfFile {
 public:
  struct Section {
    Bytes bytes;  // Decompressed, and valid as long as the ElfFile.
    FileAddress address{};
  };

  // These throw Error for anything that is not a sound ELF file. `name` is for messages.
  static std::unique_ptr<ElfFile> open(Fd fd, std::string name);
  static std::unique_ptr<ElfFile> from_memory(std::vector<std::byte> image, std::string name);
  std::unique_ptr<ElfFile> reopen() const;
  ~ElfFile();

  const std::string& name() const;
  const std::string& build_id() const;  // In hex; empty if it has none.
  bool is_x86_64() const;
  FileAddress entry() const;

  // Nothing if the section is absent, damaged or has no bytes in this file. Damage is reported.
  // A .zdebug_ section answers to its .debug_ name.
  std::optional<Section> section(std::string_view name) const;
  // These two do not read the section.
  bool has_section(std::string_view name) const;
  std::optional<FileAddress> address_of_section(std::string_view name) const;
  // .eh_frame, found through the program headers if the section headers were removed.
  std::optional<Section> eh_frame() const;

  std::optional<FileAddress> address_of(FileOffset offset) const;
  // Fills `out` with what is loaded at `address`, and returns how many bytes there were.
  std::size_t read(FileAddress address, std::span<std::byte> out) const;

  // The CRC-32 of the whole file, as .gnu_debuglink gives it.
  std::uint32_t checksum() const;
  // Lets go of the resident pages of large sections. Their bytes stay valid.
  void release_pages() const;
  // Frees the descriptor. Only the sections that were already read can be had afterwards.
  void close_descriptor();
  // Warns that the file is damaged: once, however many readers find a fault in it.
  void report_damage() const;

  Elf* handle() const;
  const Fd& descriptor() const;

 private:
  struct Impl;
  explicit ElfFile(std::unique_ptr<Impl> impl);
  std::unique_ptr<Impl> impl_;
};

// In hex; empty for any file without one. Reads little and never complains.
std::string build_id_of(const Fd& file);

}  // namespace dwell
