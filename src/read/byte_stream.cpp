#include "read/byte_stream.h"

#include <algorithm>
#include <cstring>

namespace dwell {
namespace {

// Small enough that the parser finds in the CPU's cache what read() has just put there.
constexpr std::size_t kFirstCapacity = std::size_t{512} << 10;
constexpr std::size_t kLeastRoom = std::size_t{64} << 10;

}  // namespace

// The buffer grows with the bytes that come, never with the size that a damaged header asks for.
void ByteStream::read_more() {
  const std::size_t held = ahead_.size();
  std::size_t start = buffer_ ? ahead_.data() - buffer_.get() : 0;
  if (capacity_ - start - held < kLeastRoom) {
    if (held >= capacity_ / 2) {
      capacity_ = std::max(kFirstCapacity, 2 * capacity_);
      auto larger = std::make_unique_for_overwrite<char[]>(capacity_);
      std::copy(ahead_.begin(), ahead_.end(), larger.get());
      buffer_ = std::move(larger);
    } else {
      std::memmove(buffer_.get(), ahead_.data(), held);
    }
    start = 0;
    ahead_ = {buffer_.get(), held};
  }
  const std::size_t size = source_->read(buffer_.get() + start + held, capacity_ - start - held);
  ahead_ = {ahead_.data(), held + size};
  if (size == 0) source_.reset();
}

}  // namespace dwell
