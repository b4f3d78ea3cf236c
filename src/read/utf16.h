// UTF-16 to UTF-8.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "read/byte_stream.h"

namespace dwell {

// Returns how many bytes it wrote, at most 4.
std::size_t encode_utf8(char32_t code, char* out);

// As decoder_for(). Null unless the stream starts with a byte order mark of UTF-16.
std::unique_ptr<ByteSource> utf16_decoder_for(ByteStream& stream,
                                              std::optional<std::string>& damage);

}  // namespace dwell
