#include "read/ctf/salvage.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "base/byte_order.h"

namespace dwell::ctf {
namespace {

constexpr std::string_view kMagic = "\xc1\x1f\xfc\xc1", kBigMagic = "\xc1\xfc\x1f\xc1";
constexpr std::size_t kLongestHeader = 96;  // With the packet's context. LTTng's has 84 bytes.
constexpr std::uint64_t kMostPacketBits = std::uint64_t{1} << 40;

// Every packet begins with the same magic number and, mostly, the trace's UUID.
std::vector<std::size_t> packet_starts(std::string_view stream) {
  std::vector<std::size_t> starts;
  if (!stream.starts_with(kMagic) && !stream.starts_with(kBigMagic)) return starts;
  const std::string_view mark = stream.substr(0, 8);
  for (std::size_t at = 0; (at = stream.find(mark, at)) != stream.npos; ++at) starts.push_back(at);
  return starts;
}

// The packet's start, as it would be if the packet ended where it was cut. Its two sizes lie side
// by side, and only the metadata says where: so these are guesses, for the library to judge.
std::vector<std::string> shortened_headers(std::string_view packet) {
  const bool big_endian = packet.starts_with(kBigMagic);
  const std::uint64_t bits = 8 * packet.size();
  const std::string_view header = packet.substr(0, kLongestHeader);
  std::vector<std::string> guesses;
  for (const std::size_t width : {8, 4}) {
    for (std::size_t at = kMagic.size(); at + 2 * width <= header.size(); at += 4) {
      std::string guess(header);
      const auto sizes = std::as_writable_bytes(std::span(guess)).subspan(at, 2 * width);
      const std::uint64_t first = load_unsigned(sizes.first(width), big_endian);
      const std::uint64_t second = load_unsigned(sizes.last(width), big_endian);
      const auto [content, whole] = std::minmax(first, second);
      if (content == 0 || whole <= bits || whole > kMostPacketBits || whole % 8 != 0) continue;
      store_unsigned(std::min(first, bits), sizes.first(width), big_endian);
      store_unsigned(std::min(second, bits), sizes.last(width), big_endian);
      guesses.push_back(std::move(guess));
    }
  }
  return guesses;
}

}  // namespace

std::size_t salvage(std::string_view stream, const StreamJudge& accepts) {
  const std::vector<std::size_t> starts = packet_starts(stream);
  if (starts.empty()) return 0;
  const auto opens_before = [&](std::size_t at) { return accepts({stream.substr(0, at)}); };
  if (!opens_before(starts.back())) {
    const std::size_t size =
        *std::prev(std::partition_point(starts.begin() + 1, starts.end(), opens_before));
    return opens_before(size) ? size : 0;
  }
  const std::string_view whole = stream.substr(0, starts.back()),
                         last = stream.substr(starts.back());
  for (const std::string& header : shortened_headers(last)) {
    if (accepts({whole, header, last.substr(header.size())})) return stream.size();
  }
  return accepts({whole}) ? whole.size() : 0;
}

}  // namespace dwell::ctf
