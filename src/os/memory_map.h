// A shared mapping of a descriptor, undone with the object.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>

namespace dwell {

struct Unmap {
  std::size_t size = 0;
  void operator()(std::byte* start) const { munmap(start, size); }
};
using MemoryMap = std::unique_ptr<std::byte, Unmap>;

// Null on failure, with the cause in errno.
inline MemoryMap map_shared(int fd, std::size_t size) {
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  return {start == MAP_FAILED ? nullptr : static_cast<std::byte*>(start), Unmap{size}};
}

}  // namespace dwell
