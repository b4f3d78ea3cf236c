#include "binary/elf_file.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <map>

#include "base/byte_order.h"
#include "base/error.h"
#include "base/messages.h"
#include "base/text.h"
#include "binary/decompress.h"
#include "binary/section_buffer.h"

namespace dwell {
namespace {

constexpr std::uint32_t kCompressZstd = 2;  // ELFCOMPRESS_ZSTD, which glibc has from 2.37.

struct StoredSection {
  GElf_Shdr header{};
  bool gnu_compressed = false;
  bool loaded = false;
  std::unique_ptr<SectionBuffer> buffer;
};

using ElfHandle = std::unique_ptr<Elf, decltype(&elf_end)>;

ElfHandle begin_reading(const Fd& fd) {
  static const unsigned version = elf_version(EV_CURRENT);
  DWELL_CHECK(version != EV_NONE);
  return {elf_begin(fd.get(), ELF_C_READ, nullptr), elf_end};
}

std::string build_id_in(Elf* elf) {
  const void* id = nullptr;
  const ssize_t size = elf_kind(elf) == ELF_K_ELF ? dwelf_elf_gnu_build_id(elf, &id) : 0;
  if (size <= 0) return {};
  return to_hex({static_cast<const std::byte*>(id), static_cast<std::size_t>(size)});
}

}  // namespace

std::string build_id_of(const Fd& file) { return build_id_in(begin_reading(file).get()); }

struct ElfFile::Impl {
  Fd fd;
  std::string name;
  std::uint64_t file_size = 0;
  ElfHandle elf{nullptr, elf_end};
  GElf_Ehdr header{};
  std::string build_id;
  std::vector<GElf_Phdr> segments;
  std::optional<GElf_Phdr> eh_frame_header;
  std::map<std::string, StoredSection, std::less<>> sections;

  std::size_t read(std::uint64_t offset, std::span<std::byte> out) const {
    std::size_t done = 0;
    while (done < out.size()) {
      const ssize_t size =
          pread(fd.get(), out.data() + done, out.size() - done, static_cast<off_t>(offset + done));
      if (size == 0 || (size < 0 && errno != EINTR)) break;
      if (size > 0) done += size;
    }
    return done;
  }

  NextBytes stream_from(std::uint64_t offset) const {
    return [this, offset](std::span<std::byte> out) mutable {
      offset += out.size();
      return read(offset - out.size(), out) == out.size();
    };
  }

  const GElf_Phdr* segment_at(FileAddress address) const {
    for (const GElf_Phdr& segment : segments) {
      if (raw(address) - segment.p_vaddr < segment.p_filesz) return &segment;
    }
    return nullptr;
  }

  // These two return whether the headers are sound.
  bool read_segments();
  bool read_sections();
  std::unique_ptr<SectionBuffer> load(const StoredSection& section) const;
};

bool ElfFile::Impl::read_segments() {
  std::size_t count = 0;
  if (elf_getphdrnum(elf.get(), &count) != 0) return false;
  for (std::size_t i = 0; i < count; ++i) {
    GElf_Phdr segment{};
    if (gelf_getphdr(elf.get(), static_cast<int>(i), &segment) == nullptr) return false;
    if (segment.p_type == PT_LOAD) segments.push_back(segment);
    if (segment.p_type == PT_GNU_EH_FRAME) eh_frame_header = segment;
  }
  return true;
}

bool ElfFile::Impl::read_sections() {
  if (header.e_shoff == 0) return true;
  std::size_t count = 0;
  std::size_t names = 0;
  // libelf gives a file that was cut short a count of zero.
  if (elf_getshdrnum(elf.get(), &count) != 0 || count < header.e_shnum) return false;
  if (elf_getshdrstrndx(elf.get(), &names) != 0) return false;
  bool sound = true;
  for (std::size_t i = 1; i < count; ++i) {
    StoredSection section;
    if (gelf_getshdr(elf_getscn(elf.get(), i), &section.header) == nullptr) return false;
    if (section.header.sh_type == SHT_NOBITS || section.header.sh_size == 0) continue;
    const char* text = elf_strptr(elf.get(), names, section.header.sh_name);
    if (text == nullptr) {
      sound = false;
      continue;
    }
    std::string key = text;
    section.gnu_compressed = key.starts_with(".zdebug_");
    if (section.gnu_compressed) key.erase(1, 1);
    // Of a .dwo file's several .debug_info.dwo, GCC puts the compilation unit in the last.
    if (key == ".debug_info.dwo") sections.erase(key);
    sections.emplace(std::move(key), std::move(section));
  }
  return sound;
}

std::unique_ptr<SectionBuffer> ElfFile::Impl::load(const StoredSection& section) const {
  const std::uint64_t size = section.header.sh_size;
  if (size > file_size || section.header.sh_offset > file_size - size) return nullptr;
  const NextBytes source = stream_from(section.header.sh_offset);
  if (!section.gnu_compressed && (section.header.sh_flags & SHF_COMPRESSED) == 0) {
    return SectionBuffer::fill(size, source);
  }
  // libelf would do this, but it keeps the packed bytes too, and knows zstd only from 0.189.
  const bool wide = !section.gnu_compressed && header.e_ident[EI_CLASS] == ELFCLASS64;
  std::vector<std::byte> prefix(wide ? sizeof(Elf64_Chdr) : sizeof(Elf32_Chdr));
  if (size < prefix.size() || !source(prefix)) return nullptr;
  const bool big_endian = section.gnu_compressed || header.e_ident[EI_DATA] == ELFDATA2MSB;
  const auto field = [&](std::size_t offset, std::size_t width) {
    return load_unsigned(Bytes(prefix).subspan(offset, width), big_endian);
  };
  const std::uint64_t packed = size - prefix.size();
  if (section.gnu_compressed) return decompress(Compression::zlib, source, packed, field(4, 8));
  const std::uint64_t method = field(0, 4);
  if (method != ELFCOMPRESS_ZLIB && method != kCompressZstd) return nullptr;
  return decompress(method == kCompressZstd ? Compression::zstd : Compression::zlib, source, packed,
                    wide ? field(8, 8) : field(4, 4));
}

ElfFile::ElfFile(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
ElfFile::~ElfFile() = default;

std::unique_ptr<ElfFile> ElfFile::open(Fd fd, std::string name) {
  struct stat status {};
  if (fstat(fd.get(), &status) != 0) throw Error("cannot read " + name + ": " + errno_text(errno));
  auto impl = std::make_unique<Impl>();
  impl->fd = std::move(fd);
  impl->name = std::move(name);
  impl->file_size = status.st_size;
  impl->elf = begin_reading(impl->fd);
  if (elf_kind(impl->elf.get()) != ELF_K_ELF ||
      gelf_getehdr(impl->elf.get(), &impl->header) == nullptr) {
    throw Error(impl->name + " is not an ELF file");
  }
  if (!impl->read_segments()) throw Error(impl->name + " has damaged program headers");
  const bool sound = impl->read_sections();
  impl->build_id = build_id_in(impl->elf.get());
  std::unique_ptr<ElfFile> file(new ElfFile(std::move(impl)));
  // Without section headers the file still serves to unwind.
  if (!sound) file->report_damage();
  return file;
}

std::unique_ptr<ElfFile> ElfFile::from_memory(std::vector<std::byte> image, std::string name) {
  Fd fd(memfd_create("dwell-elf", MFD_CLOEXEC));
  if (!fd || !write_all(fd.get(), {reinterpret_cast<const char*>(image.data()), image.size()})) {
    throw Error("cannot hold " + name + " in memory: " + errno_text(errno));
  }
  return open(std::move(fd), std::move(name));
}

std::unique_ptr<ElfFile> ElfFile::reopen() const {
  Fd fd = impl_->fd.duplicate();
  if (!fd) throw Error("cannot open " + name() + " again: " + errno_text(errno));
  if (build_id_of(fd) != build_id()) throw Error(name() + " was overwritten while in use");
  return open(std::move(fd), name());
}

const std::string& ElfFile::name() const { return impl_->name; }
const std::string& ElfFile::build_id() const { return impl_->build_id; }
FileAddress ElfFile::entry() const { return FileAddress{impl_->header.e_entry}; }
Elf* ElfFile::handle() const { return impl_->elf.get(); }
const Fd& ElfFile::descriptor() const { return impl_->fd; }

bool ElfFile::is_x86_64() const {
  return impl_->header.e_machine == EM_X86_64 && impl_->header.e_ident[EI_CLASS] == ELFCLASS64;
}

bool ElfFile::has_section(std::string_view name) const { return impl_->sections.contains(name); }

std::optional<FileAddress> ElfFile::address_of_section(std::string_view name) const {
  const auto found = impl_->sections.find(name);
  if (found == impl_->sections.end()) return std::nullopt;
  return FileAddress{found->second.header.sh_addr};
}

std::optional<ElfFile::Section> ElfFile::section(std::string_view name) const {
  const auto found = impl_->sections.find(name);
  if (found == impl_->sections.end()) return std::nullopt;
  StoredSection& stored = found->second;
  if (!std::exchange(stored.loaded, true)) {
    stored.buffer = impl_->load(stored);
    if (!stored.buffer) report_damage();
  }
  if (!stored.buffer) return std::nullopt;
  return Section{stored.buffer->bytes(), FileAddress{stored.header.sh_addr}};
}

std::optional<ElfFile::Section> ElfFile::eh_frame() const {
  if (!has_section(".eh_frame") && impl_->eh_frame_header) {
    // Version 1, then the table's address as four bytes relative to themselves: what every linker
    // writes. The table's size is not given, so it runs to the end of its segment.
    std::array<std::byte, 8> prefix{};
    read(FileAddress{impl_->eh_frame_header->p_vaddr}, prefix);
    ByteCursor cursor(prefix);
    if ((cursor.read<std::uint32_t>() & 0xffff) != 0x1b01) return std::nullopt;
    const FileAddress start{impl_->eh_frame_header->p_vaddr + 4 + cursor.read<std::int32_t>()};
    const GElf_Phdr* segment = impl_->segment_at(start);
    if (segment == nullptr) return std::nullopt;
    GElf_Shdr& header = impl_->sections[".eh_frame"].header;
    header.sh_addr = raw(start);
    header.sh_offset = segment->p_offset + (raw(start) - segment->p_vaddr);
    header.sh_size = segment->p_filesz - (raw(start) - segment->p_vaddr);
  }
  return section(".eh_frame");
}

std::optional<FileAddress> ElfFile::address_of(FileOffset offset) const {
  for (const GElf_Phdr& segment : impl_->segments) {
    const std::uint64_t within = raw(offset) - segment.p_offset;
    if (within < segment.p_filesz) return FileAddress{segment.p_vaddr + within};
  }
  return std::nullopt;
}

std::size_t ElfFile::read(FileAddress address, std::span<std::byte> out) const {
  const GElf_Phdr* segment = impl_->segment_at(address);
  if (segment == nullptr) return 0;
  const std::uint64_t within = raw(address) - segment->p_vaddr;
  return impl_->read(segment->p_offset + within,
                     out.first(std::min<std::uint64_t>(out.size(), segment->p_filesz - within)));
}

std::uint32_t ElfFile::checksum() const {
  std::vector<std::byte> block(std::size_t{128} << 10);
  uLong sum = 0;
  std::uint64_t offset = 0;
  while (const std::size_t size = impl_->read(offset, block)) {
    sum = crc32_z(sum, reinterpret_cast<const Bytef*>(block.data()), size);
    offset += size;
  }
  return static_cast<std::uint32_t>(sum);
}

void ElfFile::release_pages() const {
  for (const auto& entry : impl_->sections) {
    if (entry.second.buffer) entry.second.buffer->release_pages();
  }
}

void ElfFile::close_descriptor() {
  elf_cntl(handle(), ELF_C_FDDONE);
  impl_->fd = Fd();
}

void ElfFile::report_damage() const {
  warn(name() + " is damaged, so its frames may lack names or lines",
       "reinstall or rebuild the file");
}

}  // namespace dwell
