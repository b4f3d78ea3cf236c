#include "read/utf16.h"

namespace dwell {
namespace {

// Windows PowerShell saves what `ssh HOST perf script > FILE` prints like this. Not iconv, which
// loads its converters at run time and stops at the first unpaired surrogate.
class Utf16Decoder final : public ByteSource {
 public:
  Utf16Decoder(ByteStream& stream, std::optional<std::string>& damage, bool big_endian)
      : stream_(stream), damage_(damage), high_(big_endian ? 0 : 1) {}

  std::size_t read(char* out, std::size_t room) override {
    constexpr std::size_t kLongest = 4;
    std::size_t size = 0;
    for (std::string_view in; size + kLongest <= room && !(in = stream_.peek(kLongest)).empty();) {
      if (in.size() == 1) {
        stream_.skip(1);
        if (!damage_) damage_ = "the UTF-16 text is cut short";
        break;
      }
      size += encode_utf8(take_character(in), out + size);
    }
    return size;
  }

 private:
  char32_t unit_at(std::string_view in, std::size_t at) const {
    return static_cast<unsigned char>(in[at + high_]) << 8 |
           static_cast<unsigned char>(in[at + 1 - high_]);
  }

  char32_t take_character(std::string_view in) {
    const char32_t first = unit_at(in, 0);
    stream_.skip(2);
    if ((first & 0xf800) != 0xd800) return first;
    if (first >= 0xdc00 || in.size() < 4 || (unit_at(in, 2) & 0xfc00) != 0xdc00) return U'\ufffd';
    stream_.skip(2);
    return 0x10000 + ((first & 0x3ff) << 10 | (unit_at(in, 2) & 0x3ff));
  }

  ByteStream& stream_;
  std::optional<std::string>& damage_;
  std::size_t high_;  // Which of a unit's bytes is the high one.
};

}  // namespace

std::size_t encode_utf8(char32_t code, char* out) {
  const std::size_t size = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
  for (std::size_t i = size - 1; i > 0; --i, code >>= 6) {
    out[i] = static_cast<char>(0x80 | (code & 0x3f));
  }
  out[0] = static_cast<char>(size == 1 ? code : 0xf00 >> size | code);
  return size;
}

std::unique_ptr<ByteSource> utf16_decoder_for(ByteStream& stream,
                                              std::optional<std::string>& damage) {
  const std::string_view mark = stream.peek(2).substr(0, 2);
  if (mark != "\xff\xfe" && mark != "\xfe\xff") return nullptr;
  return std::make_unique<Utf16Decoder>(stream, damage, mark == "\xfe\xff");
}

}  // namespace dwell
