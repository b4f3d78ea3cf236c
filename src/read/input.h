// The bytes of a file, or of standard input, with gzip, zstd, xz and UTF-16 taken off.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace dwell {

class ByteSource;

// Throws Error if that many bytes are far more than any real file of that size unpacks to.
void limit_expansion(const std::string& name, std::uint64_t packed, std::uint64_t unpacked,
                     std::string_view way_round);

class Input {
 public:
  // "-" is standard input. A folder opens too, and has no bytes. Throws Error.
  static Input open(const std::string& path);
  // `bytes` must outlive it.
  static Input of_bytes(std::string_view bytes, std::string name);
  // A part of `outer`, which `source` takes from it. They share their progress and damage.
  static Input within(Input& outer, std::unique_ptr<ByteSource> source);
  Input(Input&& other) noexcept;
  ~Input();

  // For messages: the path, or "standard input".
  const std::string& name() const;
  bool is_folder() const;

  // The next bytes, without consuming them: at least `size`, unless the input ends first, and
  // often more. They are valid until the next peek().
  std::string_view peek(std::size_t size);
  // Consumes bytes that peek() gave.
  void skip(std::size_t size);
  // How many have been consumed.
  std::uint64_t position() const;

  // All the rest at once, valid while this object lives, for a format that cannot be read in order.
  // It consumes nothing. A plain file is mapped, as is a temporary copy of any other large input.
  // Throws Error.
  std::string_view rest();
  // Lets go of the resident pages of what rest() mapped. The bytes stay valid.
  void release_pages();

  // Of the file as it is, before any unpacking. Of a pipe, what has come so far.
  std::uint64_t stored_size() const;
  // From 0 to 1. Unset for a pipe.
  std::optional<double> progress() const;
  // Set once the bytes ended early, because the compressed data is cut short or damaged: how.
  const std::optional<std::string>& damage() const;

 private:
  struct Impl;
  explicit Input(std::unique_ptr<Impl> impl);
  std::unique_ptr<Impl> impl_;
};

}  // namespace dwell
