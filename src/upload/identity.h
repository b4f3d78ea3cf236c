// The hashes by which things are known on every machine. Stores hold them, so they never change.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "upload/codec.h"

namespace dwell::upload {

// Signed, so that both stores read and write it as a plain BIGINT.
enum class Hash : std::int64_t {};

// 0 for the empty text.
Hash hash_of(std::string_view text);
Hash hash_of(std::span<const Hash> list);
Hash hash_of(const StackFrame& frame);
Hash hash_of(const Labels& labels);

// Of an upload's message, before compression.
UploadId id_of(std::string_view message);

}  // namespace dwell::upload
