// Stacks as Perfetto interns them: each is defined in the packet that first uses it.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_set>
#include <utility>

#include "analysis/code_tables.h"
#include "render/perfetto/packets.h"

namespace dwell::perfetto {

// One for each sequence.
class InternedStacks {
 public:
  explicit InternedStacks(const CodeTables& code) : code_(code) {}

  // Adds what is new to the packet, which must have no open submessage, and returns the stack's
  // iid.
  std::uint64_t use(std::int64_t path_id, pbf_writer& packet_fields);

 private:
  std::uint64_t frame_iid(std::uint32_t location, std::size_t depth);
  std::uint64_t mapping_iid(const CodeTables::Location& location);
  std::uint64_t string_iid(std::uint32_t field, std::string_view text);
  void define(std::uint32_t field, const std::string& message);

  const CodeTables& code_;
  std::unordered_set<std::int64_t> paths_;
  Numbering<std::pair<std::uint32_t, std::size_t>> frames_;
  Numbering<std::optional<std::size_t>> mappings_;
  Numbering<std::pair<std::uint32_t, std::string>> strings_;
  std::string definitions_;  // An InternedData message.
};

}  // namespace dwell::perfetto
