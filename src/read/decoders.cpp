// decoder_for() of byte_stream.h, and its decompressors.
#define ZLIB_CONST
#include <fmt/core.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <cstdint>
#include <new>

#include "read/byte_stream.h"
#include "read/utf16.h"

namespace dwell {
namespace {

using namespace std::string_view_literals;
using Damage = std::optional<std::string>;

constexpr std::string_view kGzipMagic = "\x1f\x8b\x08";
constexpr std::string_view kXzMagic = "\xfd\x37\x7a\x58\x5a\x00"sv;
// What `zstd --long=31` needs. The presets of xz need 65 MB at most.
constexpr int kLargestWindowLog = 31;
// zlib counts in 32 bits.
constexpr std::size_t kLargestStep = std::size_t{1} << 30;

bool starts_gzip(std::string_view bytes) { return bytes.starts_with(kGzipMagic); }
// As atrace writes it. The other levels of compression start like some text.
bool starts_zlib(std::string_view bytes) { return bytes.starts_with("\x78\x9c"); }
bool starts_xz(std::string_view bytes) { return bytes.starts_with(kXzMagic); }

// pzstd begins with a skippable frame, whose magic number has four free bits.
bool starts_zstd(std::string_view bytes) {
  return bytes.starts_with("\x28\xb5\x2f\xfd") ||
         (bytes.size() >= 4 && (bytes[0] & 0xf0) == 0x50 && bytes.substr(1, 3) == "\x2a\x4d\x18");
}

// A compressed file is any number of members, as `cat a.gz b.gz` and parallel compressors make it.
class Decompressor : public ByteSource {
 public:
  using Starts = bool (*)(std::string_view);
  Decompressor(ByteStream& stream, Damage& damage, std::string_view name, Starts starts)
      : stream_(stream), damage_(damage), name_(name), starts_(starts) {}
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;

  std::size_t read(char* out, std::size_t room) final {
    while (!ended_ && (within_member_ || next_member())) {
      const std::string_view in = stream_.peek(1).substr(0, kLargestStep);
      const Step step = decode(in, out, std::min(room, kLargestStep));
      stream_.skip(step.read);
      if (step.failure != nullptr) {
        end(fmt::format("is damaged ({})", step.failure));
      } else if (step.member_ended) {
        within_member_ = false;
      } else if (step.read == 0 && step.written == 0) {
        end("is cut short");
      }
      if (step.written > 0) return step.written;
    }
    return 0;
  }

 protected:
  struct Step {
    std::size_t read = 0;
    std::size_t written = 0;
    bool member_ended = false;
    const char* failure = nullptr;
  };
  virtual void restart() = 0;
  virtual Step decode(std::string_view in, char* out, std::size_t room) = 0;

 private:
  bool next_member() {
    // Tapes and xz pad with zeros.
    for (std::string_view in; (in = stream_.peek(1)).starts_with('\0');) {
      stream_.skip(std::min(in.find_first_not_of('\0'), in.size()));
    }
    const std::string_view in = stream_.peek(kXzMagic.size());
    within_member_ = starts_(in);
    if (within_member_) restart();
    if (!within_member_ && !in.empty()) end("is followed by other bytes");
    return within_member_;
  }

  void end(std::string_view how) {
    ended_ = true;
    if (!damage_) damage_ = fmt::format("the {} data {}", name_, how);
  }

  ByteStream& stream_;
  Damage& damage_;
  std::string_view name_;
  Starts starts_;
  bool within_member_ = false;
  bool ended_ = false;
};

class GzipDecoder final : public Decompressor {
 public:
  GzipDecoder(ByteStream& stream, Damage& damage, std::string_view name, Starts starts)
      : Decompressor(stream, damage, name, starts) {
    constexpr int kWithEitherHeader = 32;
    if (inflateInit2(&state_, MAX_WBITS + kWithEitherHeader) != Z_OK) throw std::bad_alloc();
  }
  ~GzipDecoder() override { inflateEnd(&state_); }

 private:
  void restart() override { inflateReset(&state_); }

  Step decode(std::string_view in, char* out, std::size_t room) override {
    state_.next_in = reinterpret_cast<const Bytef*>(in.data());
    state_.avail_in = static_cast<uInt>(in.size());
    state_.next_out = reinterpret_cast<Bytef*>(out);
    state_.avail_out = static_cast<uInt>(room);
    const int status = inflate(&state_, Z_NO_FLUSH);
    Step step{in.size() - state_.avail_in, room - state_.avail_out, status == Z_STREAM_END};
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
      step.failure = state_.msg != nullptr ? state_.msg : zError(status);
    }
    return step;
  }

  z_stream state_{};
};

class ZstdDecoder final : public Decompressor {
 public:
  ZstdDecoder(ByteStream& stream, Damage& damage)
      : Decompressor(stream, damage, "zstd", starts_zstd), state_(ZSTD_createDCtx()) {
    if (state_ == nullptr) throw std::bad_alloc();
    ZSTD_DCtx_setParameter(state_, ZSTD_d_windowLogMax, kLargestWindowLog);
  }
  ~ZstdDecoder() override { ZSTD_freeDCtx(state_); }

 private:
  void restart() override { ZSTD_DCtx_reset(state_, ZSTD_reset_session_only); }

  Step decode(std::string_view in, char* out, std::size_t room) override {
    ZSTD_inBuffer from{in.data(), in.size(), 0};
    ZSTD_outBuffer to{out, room, 0};
    const std::size_t status = ZSTD_decompressStream(state_, &to, &from);
    return {from.pos, to.pos, status == 0,
            ZSTD_isError(status) != 0 ? ZSTD_getErrorName(status) : nullptr};
  }

  ZSTD_DCtx* state_;
};

class XzDecoder final : public Decompressor {
 public:
  XzDecoder(ByteStream& stream, Damage& damage) : Decompressor(stream, damage, "xz", starts_xz) {}
  ~XzDecoder() override { lzma_end(&state_); }

 private:
  void restart() override {
    if (lzma_stream_decoder(&state_, std::uint64_t{1} << kLargestWindowLog, 0) != LZMA_OK) {
      throw std::bad_alloc();
    }
  }

  Step decode(std::string_view in, char* out, std::size_t room) override {
    state_.next_in = reinterpret_cast<const std::uint8_t*>(in.data());
    state_.avail_in = in.size();
    state_.next_out = reinterpret_cast<std::uint8_t*>(out);
    state_.avail_out = room;
    const lzma_ret status = lzma_code(&state_, LZMA_RUN);
    Step step{in.size() - state_.avail_in, room - state_.avail_out, status == LZMA_STREAM_END};
    if (status != LZMA_OK && status != LZMA_STREAM_END && status != LZMA_BUF_ERROR) {
      step.failure = status == LZMA_MEMLIMIT_ERROR ? "a dictionary over 2 GB" : "corrupt data";
    }
    return step;
  }

  lzma_stream state_{};
};

}  // namespace

std::unique_ptr<ByteSource> decoder_for(ByteStream& stream, Damage& damage) {
  const std::string_view head = stream.peek(kXzMagic.size());
  if (starts_gzip(head)) return std::make_unique<GzipDecoder>(stream, damage, "gzip", starts_gzip);
  if (starts_zlib(head)) return std::make_unique<GzipDecoder>(stream, damage, "zlib", starts_zlib);
  if (starts_zstd(head)) return std::make_unique<ZstdDecoder>(stream, damage);
  if (starts_xz(head)) return std::make_unique<XzDecoder>(stream, damage);
  return utf16_decoder_for(stream, damage);
}

}  // namespace dwell
