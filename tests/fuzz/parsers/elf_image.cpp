#include "fuzz/parsers/elf_image.h"

#include <elf.h>

#include <string>

#include "fuzz/parsers/parsers.h"

namespace dwell::test {

std::unique_ptr<ElfFile> elf_of(std::string_view image) {
  const Bytes bytes = bytes_in(image);
  return ElfFile::from_memory({bytes.begin(), bytes.end()}, "fuzz");
}

std::unique_ptr<ElfFile> elf_with(std::vector<ImageSection> sections) {
  std::string names(1, '\0');
  sections.push_back({".shstrtab"});
  for (const ImageSection& section : sections) names.append(section.name).push_back('\0');
  sections.back().bytes = names;

  const auto count = static_cast<Elf64_Half>(sections.size());
  const Elf64_Ehdr header{
      .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
      .e_type = ET_DYN,
      .e_machine = EM_X86_64,
      .e_version = EV_CURRENT,
      .e_phoff = sizeof(Elf64_Ehdr),
      .e_shoff = sizeof(Elf64_Ehdr) + count * sizeof(Elf64_Phdr),
      .e_ehsize = sizeof(Elf64_Ehdr),
      .e_phentsize = sizeof(Elf64_Phdr),
      .e_phnum = count,
      .e_shentsize = sizeof(Elf64_Shdr),
      .e_shnum = static_cast<Elf64_Half>(count + 1),
      .e_shstrndx = count};
  std::string segments;
  std::string headers = packed(Elf64_Shdr{});
  std::string content;
  Elf64_Word name = 1;
  for (const ImageSection& section : sections) {
    const Elf64_Off offset = header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr) + content.size();
    segments += packed(Elf64_Phdr{.p_type = section.address != 0 ? Elf64_Word{PT_LOAD} : PT_NULL,
                                  .p_flags = PF_R | PF_X,
                                  .p_offset = offset,
                                  .p_vaddr = section.address,
                                  .p_filesz = section.bytes.size(),
                                  .p_memsz = section.bytes.size()});
    const bool is_last = &section == &sections.back();
    headers += packed(Elf64_Shdr{.sh_name = name,
                                 .sh_type = is_last ? Elf64_Word{SHT_STRTAB} : SHT_PROGBITS,
                                 .sh_addr = section.address,
                                 .sh_offset = offset,
                                 .sh_size = section.bytes.size()});
    content += section.bytes;
    name += static_cast<Elf64_Word>(section.name.size() + 1);
  }
  return elf_of(packed(header) + segments + headers + content);
}

}  // namespace dwell::test
