#include "render/perfetto/stacks.h"

#include "base/text.h"

namespace dwell::perfetto {
namespace {

// Text that is not hex, such as Go's own kind of build id, stays as it is.
std::string from_hex(std::string_view hex) {
  std::string bytes;
  for (std::size_t at = 0; at < hex.size(); at += 2) {
    const auto byte = parse_integer<std::uint8_t>(hex.substr(at, 2), 16);
    if (!byte) return std::string(hex);
    bytes += static_cast<char>(*byte);
  }
  return bytes;
}

}  // namespace

std::uint64_t InternedStacks::use(std::int64_t path_id, pbf_writer& packet_fields) {
  const auto iid = static_cast<std::uint64_t>(path_id) + 1;
  packet_fields.add_uint32(packet::kSequenceFlags, packet::kNeedsState);
  if (!paths_.insert(path_id).second) return iid;
  std::string bytes;
  pbf_writer callstack(bytes);
  callstack.add_uint64(interned::kIid, iid);
  for (const std::uint32_t location : code_.path(path_id)) {
    for (std::size_t depth = 0; depth < code_.locations()[location].frames.size(); ++depth) {
      callstack.add_uint64(interned::kFrameIds, frame_iid(location, depth));
    }
  }
  define(interned::kCallstacks, bytes);
  packet_fields.add_message(packet::kInternedData, std::exchange(definitions_, {}));
  return iid;
}

std::uint64_t InternedStacks::frame_iid(std::uint32_t location, std::size_t depth) {
  return frames_.of(std::pair(location, depth), [&](std::uint64_t iid) {
    const CodeTables::Location& place = code_.locations()[location];
    const CodeTables::Frame& function = place.frames[depth];
    std::string bytes;
    pbf_writer message(bytes);
    message.add_uint64(interned::kIid, iid);
    message.add_uint64(frame::kFunctionNameId, string_iid(interned::kFunctionNames, function.name));
    message.add_uint64(frame::kMappingId, mapping_iid(place));
    message.add_uint64(frame::kRelPc, place.address);
    if (!function.file.empty()) {
      message.add_uint64(frame::kSourcePathIid, string_iid(interned::kSourcePaths, function.file));
      message.add_uint32(frame::kLineNumber, function.line);
    }
    define(interned::kFrames, bytes);
  });
}

// Perfetto drops a stack with a frame that has no mapping, so such frames share an empty one.
std::uint64_t InternedStacks::mapping_iid(const CodeTables::Location& location) {
  return mappings_.of(location.module, [&](std::uint64_t iid) {
    std::string bytes;
    pbf_writer message(bytes);
    message.add_uint64(interned::kIid, iid);
    if (location.module) {
      const CodeTables::Module& module = code_.modules()[*location.module];
      message.add_uint64(mapping::kBuildId,
                         string_iid(interned::kBuildIds, from_hex(module.build_id)));
      message.add_uint64(mapping::kEnd, module.end);
      for (const std::string_view part : split(module.path, '/')) {
        if (part.empty()) continue;
        message.add_uint64(mapping::kPathStringIds, string_iid(interned::kMappingPaths, part));
      }
    }
    define(interned::kMappings, bytes);
  });
}

std::uint64_t InternedStacks::string_iid(std::uint32_t field, std::string_view text) {
  const std::pair key(field, std::string(text));
  return strings_.of(key, [&](std::uint64_t iid) {
    std::string bytes;
    pbf_writer message(bytes);
    message.add_uint64(interned::kIid, iid);
    message.add_string(interned::kString, key.second);
    define(field, bytes);
  });
}

void InternedStacks::define(std::uint32_t field, const std::string& message) {
  pbf_writer(definitions_).add_message(field, message);
}

}  // namespace dwell::perfetto
