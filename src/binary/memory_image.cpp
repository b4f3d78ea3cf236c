#include "binary/memory_image.h"

#include <elf.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "os/procfs.h"

namespace dwell {
namespace {

// The headers come from the target, which could claim any size.
constexpr std::uint64_t kLargestImage = std::uint64_t{2} << 30;
constexpr std::uint64_t kLargestDynamicTable = 1 << 16;
// Real files have about a dozen. Each can add a section, which is looked for in all the others.
constexpr std::size_t kMostSegments = 256;

Fd new_memory_file() { return Fd(memfd_create("dwell-image", MFD_CLOEXEC)); }

template <class T>
bool read_at(const Fd& file, std::uint64_t offset, std::span<T> out) {
  return pread(file.get(), out.data(), out.size_bytes(), static_cast<off_t>(offset)) ==
         static_cast<ssize_t>(out.size_bytes());
}

template <class T>
bool write_at(const Fd& file, std::uint64_t offset, std::span<T> values) {
  return pwrite(file.get(), values.data(), values.size_bytes(), static_cast<off_t>(offset)) ==
         static_cast<ssize_t>(values.size_bytes());
}

class Rebuilder {
 public:
  explicit Rebuilder(const Fd& memory) : memory_(memory) {}

  Fd rebuild(std::uint64_t base) {
    if (!read_headers(base)) return {};
    for (const Elf64_Phdr& segment : segments_) {
      if (segment.p_type == PT_LOAD && !copy(segment)) return {};
      if (segment.p_type == PT_DYNAMIC) add_exported_symbols(segment);
      if (segment.p_type == PT_NOTE) {
        add_section(".note", SHT_NOTE, segment.p_vaddr, segment.p_filesz).sh_addralign =
            segment.p_align;
      }
    }
    return write_headers() ? std::move(image_) : Fd();
  }

 private:
  bool read_headers(std::uint64_t base) {
    if (!read_at(memory_, base, std::span(&header_, 1))) return false;
    if (std::memcmp(header_.e_ident, ELFMAG, SELFMAG) != 0) return false;
    if (header_.e_ident[EI_CLASS] != ELFCLASS64 || header_.e_phnum > kMostSegments) return false;
    segments_.resize(header_.e_phnum);
    if (!read_at(memory_, base + header_.e_phoff, std::span(segments_))) return false;
    const auto first = std::find_if(segments_.begin(), segments_.end(),
                                    [](const Elf64_Phdr& s) { return s.p_type == PT_LOAD; });
    if (first == segments_.end()) return false;
    bias_ = base - (first->p_vaddr - first->p_offset);
    return true;
  }

  bool copy(const Elf64_Phdr& segment) {
    if (segment.p_offset > kLargestImage || segment.p_filesz > kLargestImage) return false;
    size_ = std::max(size_, segment.p_offset + segment.p_filesz);
    // Segments can overlap, and so have the same bytes copied again and again.
    loaded_ += segment.p_filesz;
    if (std::max(size_, loaded_) > kLargestImage) return false;
    if ((segment.p_flags & (PF_W | PF_X)) == PF_W) return true;
    std::vector<std::byte> block(std::size_t{256} << 10);
    for (std::uint64_t done = 0; done < segment.p_filesz; done += block.size()) {
      const auto part = std::span(block).first(std::min(block.size(), segment.p_filesz - done));
      if (!read_at(memory_, bias_ + segment.p_vaddr + done, part)) return false;
      if (!write_at(image_, segment.p_offset + done, part)) return false;
    }
    return true;
  }

  Elf64_Shdr& add_section(std::string_view name, Elf64_Word type, std::uint64_t address,
                          std::uint64_t size) {
    Elf64_Shdr section{.sh_name = static_cast<Elf64_Word>(names_.size()),
                       .sh_type = type,
                       .sh_flags = SHF_ALLOC,
                       .sh_addr = address,
                       .sh_size = size,
                       .sh_addralign = 1};
    for (const Elf64_Phdr& segment : segments_) {
      if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz) {
        section.sh_offset = segment.p_offset + (address - segment.p_vaddr);
      }
    }
    names_.append(name).push_back('\0');
    return sections_.emplace_back(section);
  }

  // Section headers are not loaded, so they are made up from the dynamic table.
  void add_exported_symbols(const Elf64_Phdr& dynamic) {
    std::vector<Elf64_Dyn> entries(std::min(dynamic.p_filesz, kLargestDynamicTable) /
                                   sizeof(Elf64_Dyn));
    if (!read_at(memory_, bias_ + dynamic.p_vaddr, std::span(entries))) return;
    std::map<Elf64_Sxword, std::uint64_t> values;
    for (const Elf64_Dyn& entry : entries) values.emplace(entry.d_tag, entry.d_un.d_val);
    // glibc adds the bias to some of the addresses, and musl to none.
    const auto address = [&](Elf64_Sxword tag) {
      return values[tag] >= bias_ ? values[tag] - bias_ : values[tag];
    };
    // The symbols' number is not stored; they reach to whichever table follows.
    const std::uint64_t start = address(DT_SYMTAB);
    std::uint64_t end = UINT64_MAX;
    for (const int tag : {DT_STRTAB, DT_HASH, DT_GNU_HASH, DT_VERSYM, DT_VERDEF, DT_VERNEED}) {
      if (address(tag) > start) end = std::min(end, address(tag));
    }
    if (start == 0 || end == UINT64_MAX) return;
    const auto strings = static_cast<Elf64_Word>(sections_.size());
    add_section(".dynstr", SHT_STRTAB, address(DT_STRTAB), values[DT_STRSZ]);
    Elf64_Shdr& symbols = add_section(".dynsym", SHT_DYNSYM, start,
                                      (end - start) / sizeof(Elf64_Sym) * sizeof(Elf64_Sym));
    symbols.sh_link = strings;
    symbols.sh_entsize = sizeof(Elf64_Sym);
    symbols.sh_addralign = alignof(Elf64_Sym);
  }

  bool write_headers() {
    Elf64_Shdr& names = add_section(".shstrtab", SHT_STRTAB, 0, 0);
    names.sh_flags = 0;
    names.sh_offset = size_;
    names.sh_size = names_.size();
    header_.e_shoff = (size_ + names_.size() + 7) / 8 * 8;
    header_.e_shentsize = sizeof(Elf64_Shdr);
    header_.e_shnum = static_cast<Elf64_Half>(sections_.size());
    header_.e_shstrndx = header_.e_shnum - 1;
    return write_at(image_, size_, std::span(names_)) &&
           write_at(image_, header_.e_shoff, std::span(sections_)) &&
           write_at(image_, 0, std::span(&header_, 1));
  }

  const Fd& memory_;
  Fd image_ = new_memory_file();
  Elf64_Ehdr header_{};
  std::vector<Elf64_Phdr> segments_;
  std::uint64_t bias_ = 0;
  std::uint64_t size_ = 0;
  std::uint64_t loaded_ = 0;
  std::vector<Elf64_Shdr> sections_{Elf64_Shdr{}};
  std::string names_{'\0'};
};

}  // namespace

Fd copy_own_vdso() {
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(getauxval(AT_SYSINFO_EHDR));
  if (header == nullptr) return {};
  // It is mapped whole, and the section headers come last.
  const std::size_t size = header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr);
  Fd image = new_memory_file();
  const bool copied = write_at(image, 0, std::span(reinterpret_cast<const char*>(header), size));
  return copied ? std::move(image) : Fd();
}

Fd rebuild_loaded_elf(Pid pid, ProcessAddress header) {
  return rebuild_loaded_elf(open_for_reading(proc_path(pid, "mem")), header);
}

Fd rebuild_loaded_elf(const Fd& memory, ProcessAddress header) {
  return Rebuilder(memory).rebuild(raw(header));
}

}  // namespace dwell
