#include "read/perf_data/description.h"

#include <linux/perf_event.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "read/perf_data/record_types.h"

namespace dwell::perf {
namespace {

enum FeatureBit : std::uint8_t {
  kTracingData = 1,
  kBuildIds = 2,
  kHostname = 3,
  kRelease = 4,
  kVersion = 5,
  kArchitecture = 6,
  kCpus = 7,
  kCommandLine = 11,
  kEventNames = 12,
  kParts = 24,
  kClock = 29,
  kSimpleperfFacts = 129,
};

std::string_view read_text(SwappingCursor& cursor) { return cursor.padded_text(cursor.u32()); }

std::string read_command_line(SwappingCursor& cursor) {
  std::string line;
  for (std::uint32_t count = cursor.u32(); count > 0 && cursor.ok(); --count) {
    line.append(line.empty() ? "" : " ").append(read_text(cursor));
  }
  return line;
}

// Before perf 5.11 an id has no size, and one that is shorter than 20 bytes ends in zeros.
Bytes without_padding(Bytes id) {
  const auto is_zero = [](std::byte value) { return value == std::byte{}; };
  while (id.size() >= 4 && std::ranges::all_of(id.last(4), is_zero)) id = id.first(id.size() - 4);
  return id;
}

// From each architecture's asm/perf_regs.h. The others have their program counter first.
unsigned ip_bit_of(std::string_view architecture) {
  constexpr std::array<std::pair<std::string_view, unsigned>, 6> kBits{
      {{"aarch64", 32}, {"arm64", 32}, {"arm", 15}, {"ppc", 32}, {"powerpc", 32}, {"s390", 33}}};
  for (const auto& [prefix, bit] : kBits) {
    if (architecture.starts_with(prefix)) return bit;
  }
  return 0;
}

}  // namespace

void Description::read_build_id(SwappingCursor& cursor) {
  constexpr unsigned kHasSize = 1U << 15;
  constexpr std::size_t kLongestId = 20;
  const RecordHeader header = RecordHeader::read(cursor);
  cursor.u32();  // -1 for the host, or a guest's pid.
  Bytes id = cursor.take(kLongestId);
  const std::size_t size = cursor.read<std::uint8_t>();
  cursor.take(3);
  std::string_view path = cursor.padded_text(header.size - std::uint64_t{36});
  const unsigned mode = header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
  if (!cursor.ok() || mode > PERF_RECORD_MISC_USER) return;
  id = (header.misc & kHasSize) != 0 ? id.first(std::min(size, kLongestId)) : without_padding(id);
  // perf gives the path of a vmlinux, if it found one.
  if (mode == PERF_RECORD_MISC_KERNEL && path.starts_with('/') &&
      path.find(".ko") == std::string_view::npos) {
    path = kKernelImage;
  }
  const auto [entry, is_new] = build_ids_.emplace(path, to_hex(id));
  if (!is_new && entry->second != to_hex(id)) entry->second.clear();
}

void Description::read_event_names(SwappingCursor& cursor) {
  const std::uint32_t count = cursor.u32();
  const std::uint32_t attr_size = cursor.u32();
  for (std::uint32_t index = 0; index < count && cursor.ok(); ++index) {
    cursor.take(attr_size);
    const std::uint32_t id_count = cursor.u32();
    const std::string_view name = read_text(cursor);
    SwappingCursor ids(cursor.take_array(id_count, 8), swapped_);
    FileEvent* event = id_count > 0 ? events_.with_id(ids.u64()) : nullptr;
    if (event == nullptr && index < events_.all().size()) event = &events_.all()[index];
    if (event != nullptr && !event->settled && cursor.ok()) event->name = name;
  }
}

// Pairs of texts. That of the events has a line "NAME,TYPE,CONFIG" for each.
void Description::read_simpleperf_facts(SwappingCursor& cursor) {
  while (cursor.remaining() > 0) {
    const std::string_view key = cursor.c_string();
    const std::string_view value = cursor.c_string();
    if (key != "event_type_info") continue;
    for (const std::string_view line : split(value, '\n')) {
      const std::vector<std::string_view> parts = split(line, ',');
      if (parts.size() != 3) continue;
      const auto type = parse_integer<std::uint64_t>(parts[1]);
      const auto config = parse_integer<std::uint64_t>(parts[2]);
      if (type && config) names_[{*type, *config}] = parts[0];
    }
  }
}

bool Description::add_feature(std::uint64_t feature, Bytes bytes) {
  SwappingCursor cursor(bytes, swapped_);
  if (bytes.empty()) return true;
  switch (feature) {
    case kTracingData: return tracing_.read(bytes);
    case kBuildIds:
      while (cursor.remaining() > 0) read_build_id(cursor);
      break;
    case kHostname: facts_["hostname"] = read_text(cursor); break;
    case kRelease: facts_["kernel"] = read_text(cursor); break;
    case kVersion: facts_["perf_version"] = read_text(cursor); break;
    case kArchitecture: facts_["architecture"] = read_text(cursor); break;
    case kCpus:
      cursor.u32();  // How many there could be.
      facts_["cpus_online"] = std::to_string(cursor.u32());
      break;
    case kCommandLine: facts_["perf_command"] = read_command_line(cursor); break;
    case kEventNames: read_event_names(cursor); break;
    case kParts: has_parts_ = true; break;
    case kClock: {
      cursor.take(8);  // A version, and which clock it is.
      const std::uint64_t wall = cursor.u64();
      clock_offset_ = static_cast<Nanos>(wall - cursor.u64());
      break;
    }
    case kSimpleperfFacts: read_simpleperf_facts(cursor); break;
    default: break;
  }
  return cursor.ok();
}

void Description::read_attr(SwappingCursor& cursor, Bytes body) {
  cursor.u32();  // Its type.
  const std::size_t size = std::max<std::uint32_t>(cursor.u32(), PERF_ATTR_SIZE_VER0);
  if (size > body.size()) return cursor.fail();
  events_.add(body.first(size), body.subspan(size));
}

bool Description::add_record(const RecordHeader& header, Bytes record, Bytes payload) {
  const Bytes body = record.subspan(RecordHeader::kSize);
  SwappingCursor cursor(header.type == kBuildIdRecord ? record : body, swapped_);
  switch (header.type) {
    case kAttrRecord: read_attr(cursor, body); break;
    case kBuildIdRecord: read_build_id(cursor); break;
    case kFeatureRecord: {
      const std::uint64_t feature = cursor.u64();
      return add_feature(feature, cursor.take(cursor.remaining()));
    }
    case kEventTypeRecord: {  // It has only the config, which is unique only among tracepoints.
      const std::uint64_t config = cursor.u64();
      names_[{PERF_TYPE_TRACEPOINT, config}] = cursor.padded_text(cursor.remaining());
      break;
    }
    case kTracingDataRecord:
    case kSimpleperfTracingDataRecord:
      return tracing_.read(payload.empty() ? cursor.take(cursor.u32()) : payload);
    case kEventUpdateRecord: {
      constexpr std::uint64_t kName = 2;
      const std::uint64_t kind = cursor.u64();
      FileEvent* event = events_.with_id(cursor.u64());
      if (kind != kName || event == nullptr || event->settled) break;
      event->name = cursor.padded_text(cursor.remaining());
      break;
    }
    case kEventIdRecord:
      for (std::uint64_t count = cursor.u64(); count > 0 && cursor.ok(); --count) {
        const std::uint64_t index = cursor.u64();
        events_.add_id(index, cursor.u64());
      }
      break;
    default: break;
  }
  return cursor.ok();
}

void Description::settle(FileEvent& event) const {
  event.settled = true;
  const std::string_view machine = fact("architecture");
  // A file that was not finished has no architecture, and is most likely this machine's.
  event.layout.x86 = machine.empty() || machine.starts_with("x86") || machine.ends_with("86");
  if (!event.layout.x86) event.layout.ip_bit = ip_bit_of(machine);

  if (event.type == PERF_TYPE_TRACEPOINT) event.tracepoint = tracing_.tracepoint(event.config);
  if (!event.name.empty()) return;
  if (event.tracepoint) {
    event.name = event.tracepoint->subsystem + ":" + event.tracepoint->name;
  } else {
    const auto found = names_.find({event.type, event.config});
    event.name = found != names_.end() ? found->second : generic_name_of(event);
  }
}

std::string_view Description::build_id_of(std::string_view path) const {
  const auto found = build_ids_.find(path);
  return found == build_ids_.end() ? std::string_view() : found->second;
}

std::string_view Description::fact(std::string_view key) const {
  const auto found = facts_.find(key);
  return found == facts_.end() ? std::string_view() : found->second;
}

}  // namespace dwell::perf
