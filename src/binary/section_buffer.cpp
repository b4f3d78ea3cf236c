#include "binary/section_buffer.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <vector>

#include "base/fd.h"

namespace dwell {
namespace {

constexpr std::size_t kPadding = 16;
constexpr std::size_t kMemoryBudget = std::size_t{32} << 20;
constexpr std::size_t kInflatedBlock = std::size_t{128} << 10;

std::atomic<std::size_t> bytes_in_memory{0};

// /var/tmp rather than /tmp, which is often memory itself.
Fd spill_file(std::uint64_t size) {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size) return {};
  const char* folder = std::getenv("TMPDIR");
  Fd file(open(folder != nullptr && *folder != '\0' ? folder : "/var/tmp",
               O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));
  if (file && fallocate(file.get(), 0, 0, static_cast<off_t>(size)) != 0) return {};
  return file;
}

}  // namespace

std::unique_ptr<SectionBuffer> SectionBuffer::fill(std::uint64_t size, const NextBytes& source) {
  auto buffer = std::make_unique<SectionBuffer>();
  buffer->size_ = size;
  const bool spill = size > kInflatedBlock && bytes_in_memory + size > kMemoryBudget;
  const Fd file = spill ? spill_file(size + kPadding) : Fd();
  if (file ? buffer->fill_file(file.get(), source) : buffer->fill_memory(source)) return buffer;
  return nullptr;
}

bool SectionBuffer::fill_memory(const NextBytes& source) {
  data_ = static_cast<std::byte*>(std::calloc(size_ + kPadding, 1));
  if (data_ == nullptr) return false;
  bytes_in_memory += size_;
  return source({data_, size_});
}

bool SectionBuffer::fill_file(int fd, const NextBytes& source) {
  in_file_ = true;
  std::vector<std::byte> block(kInflatedBlock);
  for (std::size_t done = 0; done < size_; done += kInflatedBlock) {
    const std::size_t size = std::min(kInflatedBlock, size_ - done);
    if (!source({block.data(), size})) return false;
    if (!write_all(fd, {reinterpret_cast<const char*>(block.data()), size})) return false;
  }
  void* mapping = mmap(nullptr, size_ + kPadding, PROT_READ, MAP_SHARED, fd, 0);
  if (mapping == MAP_FAILED) return false;
  data_ = static_cast<std::byte*>(mapping);
  return true;
}

SectionBuffer::~SectionBuffer() {
  if (data_ == nullptr) return;
  if (in_file_) {
    munmap(data_, size_ + kPadding);
  } else {
    std::free(data_);
    bytes_in_memory -= size_;
  }
}

void SectionBuffer::release_pages() const {
  if (in_file_) madvise(data_, size_, MADV_DONTNEED);
}

}  // namespace dwell
