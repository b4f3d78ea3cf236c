#include "binary/decompress.h"

#include <lzma.h>
#include <zstd.h>

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>

namespace dwell {
namespace {

constexpr std::size_t kBlock = std::size_t{64} << 10;

// zlib cannot exceed 1032:1, and debug information comes nowhere near it with any method.
bool plausible(std::uint64_t packed_size, std::uint64_t size) { return size / 1100 <= packed_size; }

// One step of a decoder: takes from the front of `in`, and fills the front of `out`.
using Step = std::function<bool(Bytes& in, std::span<std::byte>& out)>;

std::unique_ptr<SectionBuffer> run(const Step& step, const NextBytes& packed, std::uint64_t left,
                                   std::uint64_t size) {
  std::vector<std::byte> block(kBlock);
  Bytes in;
  return SectionBuffer::fill(size, [&](std::span<std::byte> out) {
    while (!out.empty()) {
      if (in.empty() && left > 0) {
        block.resize(std::min<std::uint64_t>(left, kBlock));
        if (!packed(block)) return false;
        left -= block.size();
        in = block;
      }
      const std::size_t before = in.size() + out.size();
      if (!step(in, out) || in.size() + out.size() == before) return false;
    }
    return true;
  });
}

}  // namespace

std::unique_ptr<SectionBuffer> decompress(Compression method, const NextBytes& packed,
                                          std::uint64_t packed_size, std::uint64_t size) {
  if (!plausible(packed_size, size)) return nullptr;
  if (method == Compression::zstd) {
    const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                       ZSTD_freeDCtx);
    const auto step = [&](Bytes& in, std::span<std::byte>& out) {
      ZSTD_inBuffer from{in.data(), in.size(), 0};
      ZSTD_outBuffer to{out.data(), out.size(), 0};
      const std::size_t result = ZSTD_decompressStream(context.get(), &to, &from);
      in = in.subspan(from.pos);
      out = out.subspan(to.pos);
      return ZSTD_isError(result) == 0;
    };
    return context ? run(step, packed, packed_size, size) : nullptr;
  }
  z_stream stream{};
  if (inflateInit(&stream) != Z_OK) return nullptr;
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> guard(&stream, inflateEnd);
  const auto step = [&](Bytes& in, std::span<std::byte>& out) {
    const auto room = static_cast<uInt>(std::min<std::size_t>(out.size(), 1U << 30));
    stream.next_in = reinterpret_cast<const Bytef*>(in.data());
    stream.avail_in = static_cast<uInt>(in.size());
    stream.next_out = reinterpret_cast<Bytef*>(out.data());
    stream.avail_out = room;
    const int result = inflate(&stream, Z_NO_FLUSH);
    in = in.last(stream.avail_in);
    out = out.subspan(room - stream.avail_out);
    return result == Z_OK || result == Z_STREAM_END;
  };
  return run(step, packed, packed_size, size);
}

std::optional<std::vector<std::byte>> decompress_xz(Bytes packed) {
  constexpr std::size_t kLimit = std::size_t{256} << 20;
  lzma_stream stream = LZMA_STREAM_INIT;
  if (lzma_stream_decoder(&stream, kLimit, 0) != LZMA_OK) return std::nullopt;
  const std::unique_ptr<lzma_stream, decltype(&lzma_end)> guard(&stream, lzma_end);
  stream.next_in = reinterpret_cast<const std::uint8_t*>(packed.data());
  stream.avail_in = packed.size();
  std::vector<std::byte> out;
  lzma_ret result = LZMA_OK;
  while (result == LZMA_OK && out.size() < kLimit) {
    out.resize(stream.total_out + kBlock);
    stream.next_out = reinterpret_cast<std::uint8_t*>(out.data()) + stream.total_out;
    stream.avail_out = kBlock;
    result = lzma_code(&stream, LZMA_FINISH);
  }
  if (result != LZMA_STREAM_END) return std::nullopt;
  out.resize(stream.total_out);
  return out;
}

}  // namespace dwell
