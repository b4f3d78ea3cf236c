#include "binary/dwarf_view.h"

#include <dwarf.h>
#include <gelf.h>

#include "base/fd.h"

namespace dwell {

std::vector<NamedBytes> sections_of(const ElfFile& file,
                                    const std::vector<std::string_view>& names) {
  std::vector<NamedBytes> sections;
  for (const std::string_view name : names) {
    if (const auto section = file.section(name)) sections.push_back({name, section->bytes});
  }
  return sections;
}

// libdw reads only from an Elf, so this builds one as if to write it, and never does.
std::unique_ptr<DwarfView> DwarfView::open(const ElfFile& like,
                                           const std::vector<NamedBytes>& sections) {
  auto view = std::make_unique<DwarfView>();
  const Fd unused = open_for_reading("/dev/null");
  view->elf_ = elf_begin(unused.get(), ELF_C_WRITE, nullptr);
  GElf_Ehdr header{};
  if (elf_cntl(view->elf_, ELF_C_FDDONE) != 0 || gelf_getehdr(like.handle(), &header) == nullptr ||
      gelf_newehdr(view->elf_, gelf_getclass(like.handle())) == nullptr) {
    return nullptr;
  }
  header.e_phnum = 0;
  header.e_shstrndx = static_cast<GElf_Half>(sections.size() + 1);
  if (gelf_update_ehdr(view->elf_, &header) == 0) return nullptr;
  for (const NamedBytes& section : sections) {
    if (!view->add_section(view->names_.size(), false, section.bytes)) return nullptr;
    view->names_.insert(view->names_.end(), section.name.begin(), section.name.end());
    view->names_.push_back('\0');
  }
  if (!view->add_section(0, true, std::as_bytes(std::span(view->names_)))) return nullptr;
  view->dwarf_ = dwarf_begin_elf(view->elf_, DWARF_C_READ, nullptr);
  return view->dwarf_ != nullptr ? std::move(view) : nullptr;
}

bool DwarfView::add_section(std::size_t name, bool is_strings, Bytes bytes) {
  Elf_Scn* section = elf_newscn(elf_);
  Elf_Data* data = elf_newdata(section);
  if (data == nullptr) return false;
  data->d_buf = const_cast<std::byte*>(bytes.data());
  data->d_size = bytes.size();
  GElf_Shdr header{.sh_name = static_cast<GElf_Word>(name),
                   .sh_type = static_cast<GElf_Word>(is_strings ? SHT_STRTAB : SHT_PROGBITS),
                   .sh_size = bytes.size()};
  return gelf_update_shdr(section, &header) != 0;
}

DwarfView::~DwarfView() {
  dwarf_end(dwarf_);
  elf_end(elf_);
}

std::optional<Dwarf_Word> number_of(Dwarf_Die& entry, unsigned attribute) {
  Dwarf_Attribute found;
  Dwarf_Word value = 0;
  if (dwarf_formudata(dwarf_attr(&entry, attribute, &found), &value) != 0) return std::nullopt;
  return value;
}

std::string_view text_of(Dwarf_Die& entry, unsigned attribute) {
  Dwarf_Attribute found;
  const char* text = dwarf_formstring(dwarf_attr(&entry, attribute, &found));
  return text != nullptr ? text : "";
}

std::optional<std::uint64_t> raw_offset(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  if (dwarf_attr(&entry, name, &attribute) == nullptr) return std::nullopt;
  std::uint8_t size = 0;
  dwarf_cu_info(entry.cu, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, &size);
  if (attribute.form == DW_FORM_sec_offset)
    attribute.form = size == 8 ? DW_FORM_data8 : DW_FORM_data4;
  if (attribute.form == DW_FORM_rnglistx) attribute.form = DW_FORM_udata;
  attribute.code = DW_AT_const_value;
  Dwarf_Word value = 0;
  return dwarf_formudata(&attribute, &value) == 0 ? std::optional(value) : std::nullopt;
}

}  // namespace dwell
