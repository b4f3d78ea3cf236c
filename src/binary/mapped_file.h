// Reaches the file behind a mapping. The process may be in another mount namespace, and the file
// may have been deleted or replaced since it was mapped, so a path alone is never trusted.
#pragma once

#include <memory>
#include <string_view>

#include "base/fd.h"
#include "base/ids.h"
#include "binary/elf_file.h"
#include "os/procfs.h"

namespace dwell {

// An overlay may put the layer's number into the top bits of an inode number.
inline constexpr std::uint64_t kLayerInodeMask = (std::uint64_t{1} << 54) - 1;

// The path less the " (deleted)" that the kernel adds.
std::string_view without_deleted_mark(std::string_view path);

// The very file that is mapped, or no descriptor. Works after the process has ended, as long as
// the file is still at its path in our own mount namespace.
Fd open_mapped_file(Pid pid, const MapsLine& mapping);

// As open_mapped_file(), but also gives the vDSO, and rebuilds from the process's memory a file
// that cannot be opened. Those two are copies in memory.
struct MappedImage {
  Fd file;
  bool is_copy = false;
};
MappedImage open_mapped_image(Pid pid, const MapsLine& mapping);

// The same as an ELF file. Throws Error.
std::unique_ptr<ElfFile> open_mapped_elf(Pid pid, const MapsLine& mapping);

// The process's root folder, if the process still runs and that folder is not ours. Else null.
std::shared_ptr<const Fd> foreign_root_of(Pid pid);

}  // namespace dwell
