// The mending of a CTF stream. A small model of packets judges in place of libbabeltrace2.
#include "base/error.h"
#include "fuzz/parsers/parsers.h"
#include "read/ctf/salvage.h"

namespace dwell::test {
namespace {

constexpr std::uint32_t kPacketMagic = 0xc1fc1fc1;

// A packet begins with the magic number, a stream's id, and the bits of its content and its whole.
bool has_whole_packets(std::string_view stream) {
  while (!stream.empty()) {
    ByteCursor header(bytes_in(stream));
    const auto magic = header.read<std::uint32_t>();
    header.read<std::uint32_t>();
    const auto content = header.read<std::uint64_t>(), whole = header.read<std::uint64_t>();
    const std::size_t header_size = stream.size() - header.remaining();
    if (magic != kPacketMagic || content == 0 || content / 8 < header_size) return false;
    if (content > whole || whole / 8 > stream.size()) return false;
    stream.remove_prefix(whole / 8);
  }
  return true;
}

std::size_t run_ctf_mending(std::string_view input) {
  constexpr std::size_t kMostTrials = 80, kMostChangedBytes = 16;
  std::string tried;
  std::size_t trials = 0;
  const std::size_t size = ctf::salvage(input, [&](std::initializer_list<std::string_view> parts) {
    DWELL_CHECK(++trials <= kMostTrials);  // Each copies the stream.
    tried.clear();
    for (const std::string_view part : parts) tried += part;
    return has_whole_packets(tried);
  });
  if (size == 0) return 0;
  DWELL_CHECK(size <= input.size() && size == tried.size() && has_whole_packets(tried));
  std::size_t changed = 0;
  for (std::size_t at = 0; at < size; ++at) changed += tried[at] != input[at] ? 1 : 0;
  DWELL_CHECK(changed <= kMostChangedBytes);
  return size;
}

std::string packet(std::uint64_t content_bytes, std::uint64_t bytes) {
  std::string whole = packed(kPacketMagic, 0U, 8 * content_bytes, 8 * bytes);
  whole.resize(bytes, 'e');
  return whole;
}

}  // namespace

FuzzedParser ctf_mending_parser() {
  const std::string sound = packet(40, 64);
  return {run_ctf_mending,
          {sound + sound + packet(100, 128).substr(0, 70), sound + packet(65, 64) + sound + sound}};
}

}  // namespace dwell::test
