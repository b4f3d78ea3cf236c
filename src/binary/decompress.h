// The three ways in which ELF files compress their parts.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "binary/section_buffer.h"

namespace dwell {

enum class Compression : std::uint8_t { zlib, zstd };

// Reads `packed_size` bytes from `packed`, a block at a time. Null unless they give `size` bytes.
std::unique_ptr<SectionBuffer> decompress(Compression method, const NextBytes& packed,
                                          std::uint64_t packed_size, std::uint64_t size);

std::optional<std::vector<std::byte>> decompress_xz(Bytes packed);

}  // namespace dwell
