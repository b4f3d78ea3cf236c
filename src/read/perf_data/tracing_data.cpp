#include "read/perf_data/tracing_data.h"

#include "base/error.h"
#include "base/text.h"
#include "perf_abi/cursor.h"

namespace dwell::perf {
namespace {

// The rest of the line that begins with `key`.
std::string_view line_after(std::string_view text, std::string_view key) {
  const std::size_t start = text.find(key);
  if (start == std::string_view::npos) return {};
  text.remove_prefix(start + key.size());
  return trim(text.substr(0, text.find('\n')));
}

}  // namespace

void TracingData::add(std::string_view subsystem, std::string_view text) {
  const auto id = parse_integer<std::uint64_t>(line_after(text, "\nID:"));
  if (!id) return;
  by_id_[*id] = {std::string(subsystem).append(":").append(line_after(text, "name:")),
                 std::string(text)};
}

bool TracingData::read(Bytes bytes) {
  constexpr std::string_view kMagic = "\x17\x08\x44tracing";
  ByteCursor start(bytes);
  if (as_text(start.take(kMagic.size())) != kMagic) return false;
  start.c_string();  // The version.
  abi_.big_endian = start.read<std::uint8_t>() != 0;
  abi_.long_size = start.read<std::uint8_t>() == 4 ? 4 : 8;

  SwappingCursor cursor(start.take(start.remaining()), abi_.big_endian);
  cursor.u32();  // The size of a page.
  // How ftrace lays out its own ring: "header_page" and "header_event".
  for (int part = 0; part < 2; ++part) {
    cursor.c_string();
    cursor.take(cursor.u64());
  }
  const auto read_formats = [&](std::string_view subsystem) {
    for (std::uint32_t count = cursor.u32(); count > 0 && cursor.ok(); --count) {
      add(subsystem, as_text(cursor.take(cursor.u64())));
    }
  };
  read_formats("ftrace");
  for (std::uint32_t count = cursor.u32(); count > 0 && cursor.ok(); --count) {
    read_formats(cursor.c_string());
  }
  return cursor.ok();
}

std::optional<Tracepoint> TracingData::tracepoint(std::uint64_t id) const {
  const auto found = by_id_.find(id);
  if (found == by_id_.end()) return std::nullopt;
  try {
    return parse_tracepoint(found->second.name, found->second.text, abi_);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace dwell::perf
