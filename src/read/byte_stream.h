// The stages of an Input: each reads ahead from a source, which may draw on the stage before it.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace dwell {

class ByteSource {
 public:
  virtual ~ByteSource() = default;
  // Fills a part of `out`, which has room for 64 KB or more. Returns 0 only at the end.
  virtual std::size_t read(char* out, std::size_t room) = 0;
};

class ByteStream {
 public:
  explicit ByteStream(std::unique_ptr<ByteSource> source) : source_(std::move(source)) {}
  // `bytes` must outlive it.
  explicit ByteStream(std::string_view bytes) : ahead_(bytes) {}

  // As those of Input.
  std::string_view peek(std::size_t size) {
    while (ahead_.size() < size && source_) read_more();
    return ahead_;
  }
  void skip(std::size_t size) { ahead_.remove_prefix(size); }

  // What has been read from the source and not yet skipped.
  std::size_t buffered() const { return ahead_.size(); }

 private:
  void read_more();

  std::unique_ptr<ByteSource> source_;  // Null once it has ended.
  std::unique_ptr<char[]> buffer_;
  std::size_t capacity_ = 0;
  std::string_view ahead_;
};

// What takes gzip, zlib, zstd, xz or UTF-16 off `stream`, or null if it starts as none of them. If
// its data is cut short or damaged, it ends early and says how in `damage`. Both must outlive it.
std::unique_ptr<ByteSource> decoder_for(ByteStream& stream, std::optional<std::string>& damage);

}  // namespace dwell
