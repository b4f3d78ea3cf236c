#include "binary/load_segments.h"

#include <gelf.h>

#include <algorithm>

namespace dwell {

std::vector<LoadSegment> load_segments(const ElfFile& file) {
  std::vector<LoadSegment> segments;
  GElf_Phdr header{};
  std::uint64_t end = 0;
  for (int i = 0; gelf_getphdr(file.handle(), i, &header) != nullptr; ++i) {
    if (header.p_type != PT_LOAD) continue;
    LoadSegment segment{header.p_offset, header.p_vaddr, header.p_memsz,
                        (header.p_flags & PF_X) != 0, (header.p_flags & PF_W) != 0};
    // objcopy takes the bytes out and closes the gaps. The linker had put each segment at the first
    // offset after the one before that agrees with its address.
    if (!segment.writable && header.p_filesz < header.p_memsz) {
      segment.offset = end + (segment.address - end) % std::max<std::uint64_t>(header.p_align, 1);
    }
    end = segment.offset + segment.size;
    segments.push_back(segment);
  }
  return segments;
}

}  // namespace dwell
