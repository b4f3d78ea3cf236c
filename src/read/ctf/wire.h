// What the decoding process tells the reader. A record is its length in 32 bits, a Tag, and what
// the tag's comment lists. A text is its length in 32 bits and its bytes.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "base/byte_cursor.h"

namespace dwell::ctf {

enum class Tag : std::uint8_t {
  environment,  // The clock's offset, whether it counts from 1970, then pairs of texts.
  event_class,  // Its name, about how many bytes it takes, then each field's Scope and name.
  event,    // The index of its class, its time, its CPU or -1, then each field's Shape and value.
  lost,     // A time, a CPU or -1, and the number of events.
  problem,  // Three texts: what, where, and the remedy.
  scratch,  // A folder, to be removed once the process has ended.
  failure,  // A text.
  done
};

enum class Scope : std::uint8_t { context, payload };

enum class Shape : std::uint8_t {
  unsigned_number,
  signed_number,
  text,
  json,           // A text.
  unsigned_list,  // A text of 64-bit numbers.
  signed_list
};

inline bool is_number(Shape shape) {
  return shape == Shape::unsigned_number || shape == Shape::signed_number;
}

class WireWriter {
 public:
  explicit WireWriter(int fd) : fd_(fd), buffer_(2 * kBatchBytes, '\0') {}

  void begin(Tag tag) {
    record_ = size_;
    put(std::uint32_t{0}).put(tag);
  }
  template <class Number>
  WireWriter& put(Number number) {
    std::memcpy(extend(sizeof number), &number, sizeof number);
    return *this;
  }
  WireWriter& text(std::string_view text) {
    put(static_cast<std::uint32_t>(text.size()));
    text.copy(extend(text.size()), text.size());
    return *this;
  }
  void end() {
    const auto size = static_cast<std::uint32_t>(size_ - record_ - sizeof(std::uint32_t));
    std::memcpy(&buffer_[record_], &size, sizeof size);
    if (size_ >= kBatchBytes) flush();
  }

  void problem(std::string_view what, std::string_view place, std::string_view remedy);
  // Ends the process if nobody reads any more.
  void flush();

 private:
  static constexpr std::size_t kBatchBytes = std::size_t{64} << 10;

  char* extend(std::size_t size) {
    if (size_ + size > buffer_.size()) buffer_.resize(2 * (size_ + size));
    size_ += size;
    return &buffer_[size_ - size];
  }

  int fd_;
  std::string buffer_;
  std::size_t size_ = 0;
  std::size_t record_ = 0;
};

inline std::string_view take_text(ByteCursor& cursor) {
  const Bytes bytes = cursor.take(cursor.read<std::uint32_t>());
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace dwell::ctf
