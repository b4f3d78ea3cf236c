#include "upload/identity.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <array>
#include <bit>

namespace dwell::upload {

std::string UploadId::hex() const { return fmt::format("{:016x}{:016x}", high, low); }

UploadId id_of(std::string_view message) {
  const XXH128_hash_t hash = XXH3_128bits(message.data(), message.size());
  return {hash.high64, hash.low64};
}

Hash hash_of(std::string_view text) {
  return text.empty() ? Hash{} : static_cast<Hash>(XXH3_64bits(text.data(), text.size()));
}

// With a seed, so that no text can pass for a list.
Hash hash_of(std::span<const Hash> list) {
  static_assert(std::endian::native == std::endian::little);
  return static_cast<Hash>(XXH3_64bits_withSeed(list.data(), list.size_bytes(), 1));
}

Hash hash_of(const StackFrame& frame) {
  if (frame.build_id.empty()) return hash_of(frame.name);
  // The name is left out: it holds that of the file, which two hosts need not agree on.
  return hash_of(std::array{hash_of(frame.build_id), static_cast<Hash>(frame.address)});
}

Hash hash_of(const Labels& labels) {
  std::vector<Hash> parts;
  for (const auto& [key, value] : labels) parts.insert(parts.end(), {hash_of(key), hash_of(value)});
  return hash_of(parts);
}

}  // namespace dwell::upload
