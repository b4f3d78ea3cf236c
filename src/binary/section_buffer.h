// A private copy of a section. Mapping the file itself would be cheaper, but its owner could then
// end the recording with SIGBUS by truncating it, or change bytes that libdw has already checked.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "base/byte_cursor.h"

namespace dwell {

// Fills the span with the next bytes of a stream. False if there are not that many.
using NextBytes = std::function<bool(std::span<std::byte>)>;

class SectionBuffer {
 public:
  // Null if the source fails. Once all buffers together exceed a budget, large ones go to unlinked
  // temporary files, of which only the pages in use are resident.
  static std::unique_ptr<SectionBuffer> fill(std::uint64_t size, const NextBytes& source);

  SectionBuffer(const SectionBuffer&) = delete;
  SectionBuffer& operator=(const SectionBuffer&) = delete;
  SectionBuffer() = default;
  ~SectionBuffer();

  // Zeros follow the bytes, so a string without an end stops there.
  Bytes bytes() const { return {data_, size_}; }
  // Gives resident pages back, if a file holds them.
  void release_pages() const;

 private:
  bool fill_memory(const NextBytes& source);
  bool fill_file(int fd, const NextBytes& source);

  std::byte* data_ = nullptr;
  std::size_t size_ = 0;
  bool in_file_ = false;
};

}  // namespace dwell
