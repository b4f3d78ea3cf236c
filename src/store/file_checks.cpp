#include "store/file_checks.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <string_view>
#include <tuple>

namespace dwell {
namespace {

// The file starts with three pages: one that never changes, and two that checkpoints write in turn.
constexpr std::uint64_t kPage = 4096;
constexpr off_t kMagicOffset = 8;

struct CheckpointHeader {
  std::uint64_t checksum, iteration, catalog, free_list, blocks, block_size;
};

}  // namespace

bool has_duckdb_magic(int fd) {
  std::array<char, 4> magic{};
  return pread(fd, magic.data(), magic.size(), kMagicOffset) > 0 &&
         std::string_view(magic.data(), magic.size()) == "DUCK";
}

std::uint64_t size_in_header(int fd) {
  CheckpointHeader newest{};
  for (const off_t offset : {kPage, 2 * kPage}) {
    CheckpointHeader header{};
    if (pread(fd, &header, sizeof header, offset) != sizeof header) break;
    if (header.iteration >= newest.iteration) newest = header;
  }
  return 3 * kPage + newest.blocks * newest.block_size;
}

void pad_to_size_in_header(int fd) {
  const auto size = static_cast<off_t>(size_in_header(fd));
  // If it fails, the file only opens more slowly.
  if (lseek(fd, 0, SEEK_END) < size) std::ignore = ftruncate(fd, size);
}

std::optional<std::string> writer_of(int fd) {
  struct flock lock {};
  lock.l_type = F_RDLCK;
  if (fcntl(fd, F_OFD_GETLK, &lock) != 0 || lock.l_type == F_UNLCK) return std::nullopt;
  return lock.l_pid > 0 ? "process " + std::to_string(lock.l_pid) : "another process";
}

}  // namespace dwell
