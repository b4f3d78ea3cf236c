#include "render/gzip_stream.h"

#define ZLIB_CONST
#include <zlib.h>

#include <array>
#include <utility>

#include "base/error.h"

namespace dwell {

GzipStream::GzipStream(WriteBytes output)
    : output_(std::move(output)), stream_(std::make_unique<z_stream>()) {
  constexpr int kWithGzipHeader = MAX_WBITS + 16;
  constexpr int kMemoryLevel = 8;
  DWELL_CHECK(deflateInit2(stream_.get(), Z_DEFAULT_COMPRESSION, Z_DEFLATED, kWithGzipHeader,
                           kMemoryLevel, Z_DEFAULT_STRATEGY) == Z_OK);
}

GzipStream::~GzipStream() { deflateEnd(stream_.get()); }

void GzipStream::write(std::string_view bytes) { compress(bytes, Z_NO_FLUSH); }

void GzipStream::finish() { compress({}, Z_FINISH); }

void GzipStream::compress(std::string_view bytes, int flush) {
  std::array<char, 1 << 14> piece{};
  stream_->next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream_->avail_in = static_cast<uInt>(bytes.size());
  do {
    stream_->next_out = reinterpret_cast<Bytef*>(piece.data());
    stream_->avail_out = piece.size();
    DWELL_CHECK(deflate(stream_.get(), flush) != Z_STREAM_ERROR);
    output_({piece.data(), piece.size() - stream_->avail_out});
  } while (stream_->avail_out == 0);
}

}  // namespace dwell
