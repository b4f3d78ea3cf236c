// An Upload as bytes: the message of upload.proto, in one zstd frame.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.h"
#include "upload/upload.h"

namespace dwell::upload {

// It rises when an older server would misread an upload. Servers read every earlier one.
inline constexpr std::uint32_t kUploadVersion = 1;

struct UploadLimits {
  std::size_t body_bytes = 32'000'000;
  std::size_t unpacked_bytes = 256'000'000;  // Also of the Upload in memory.
  std::size_t stack_depth = 16'384;
  std::size_t labels = 64;  // Of a series and its upload together.
  std::size_t label_bytes = 1024;
  std::size_t series = 50'000;
  std::size_t losses = 1000;  // Causes, not their counts.
};

// Why a body is not taken.
class Refusal : public Error {
 public:
  enum class Why : std::uint8_t { malformed, too_large, newer };
  Refusal(Why why, const std::string& message, std::string remedy)
      : Error(message, std::move(remedy)), why_(why) {}
  Why why() const { return why_; }

 private:
  Why why_;
};

// A hash of an upload's content and labels, before compression.
struct UploadId {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  bool operator==(const UploadId&) const = default;
  std::string hex() const;
};

// Equal uploads give equal ids.
std::string encode(const Upload& upload);

struct Decoded {
  UploadId id;
  Upload upload;  // Its indexes are in range, its times and counts sane, and its text UTF-8.
};

// Throws Refusal.
Decoded decode(std::string_view body, const UploadLimits& limits = {});

}  // namespace dwell::upload
