#include "unwind/go_rules.h"

#include <algorithm>

namespace dwell {
namespace {

constexpr std::uint32_t kMagic118 = 0xfffffff0;
constexpr std::uint32_t kMagic120 = 0xfffffff1;
constexpr std::uint8_t kTopFrame = 1;
constexpr std::uint8_t kWritesSp = 2;

Bytes from(Bytes bytes, std::uint64_t offset) {
  return bytes.subspan(std::min<std::uint64_t>(offset, bytes.size()));
}

}  // namespace

std::optional<GoRules> GoRules::open(const ElfFile& binary) {
  std::optional<ElfFile::Section> section = binary.section(".gopclntab");
  if (!section) section = binary.section(".data.rel.ro.gopclntab");
  if (!section) return std::nullopt;

  ByteCursor header(section->bytes);
  const auto magic = header.read<std::uint32_t>();
  if (magic != kMagic118 && magic != kMagic120) return std::nullopt;
  GoRules rules;
  rules.has_start_lines_ = magic == kMagic120;
  header.take(4);  // Padding, and the sizes of an instruction and a pointer.
  rules.count_ = header.read<std::uint64_t>();
  header.take(8);  // The number of files.
  rules.text_ = header.read<std::uint64_t>();
  rules.names_ = from(section->bytes, header.read<std::uint64_t>());
  header.take(16);  // The tables of units and files.
  rules.value_tables_ = from(section->bytes, header.read<std::uint64_t>());
  rules.functions_ = from(section->bytes, header.read<std::uint64_t>());
  // A pair of a start and a record's offset for each function, then the last one's end.
  if (!header.ok() || rules.text_ == 0 || rules.count_ >= rules.functions_.size() / 8) {
    return std::nullopt;
  }
  return rules;
}

bool GoRules::covers(FileAddress address) const {
  const std::uint64_t offset = raw(address) - text_;
  return offset >= start_of(0) && offset < start_of(count_);
}

std::optional<Rule> GoRules::find(FileAddress address) const {
  const std::uint64_t offset = raw(address) - text_;
  std::uint64_t index = 0;
  for (std::uint64_t end = count_; end - index > 1;) {
    const std::uint64_t middle = index + (end - index) / 2;
    (start_of(middle) <= offset ? index : end) = middle;
  }

  const auto record_offset = ByteCursor(from(functions_, index * 8 + 4)).read<std::uint32_t>();
  ByteCursor record(from(functions_, record_offset));
  record.take(4);
  const std::string_view name = ByteCursor(from(names_, record.read<std::uint32_t>())).c_string();
  record.take(8);
  const auto frame_sizes = record.read<std::uint32_t>();
  record.take(has_start_lines_ ? 21 : 17);
  const auto flags = record.read<std::uint8_t>();
  const std::optional<std::int64_t> size = frame_size(frame_sizes, offset - start_of(index));
  if (!record.ok() || !size) return std::nullopt;

  // Go marks its signal handler as a top frame, but the interrupted code is its caller here. What
  // runs under mcall is the scheduler, which has put its goroutine away for good.
  const bool is_top = (flags & kTopFrame) != 0 && name != "runtime.sigtramp";
  if (is_top || name == "runtime.mcall") return Rule{.kind = Rule::Kind::root};
  // After a switch to the system stack, only the frame pointer still leads to the caller.
  if ((flags & kWritesSp) != 0) {
    return *size > 0 ? std::optional(frame_pointer_rule()) : std::nullopt;
  }
  Rule rule = *size > 0 ? frame_pointer_rule() : plain_rule(Reg::sp, 0);
  rule.cfa_base = Reg::sp;
  rule.cfa_offset = *size + 8;
  return rule;
}

std::uint32_t GoRules::start_of(std::uint64_t index) const {
  return ByteCursor(from(functions_, index * 8)).read<std::uint32_t>();
}

// The table is a list of changes: to the value, in zigzag form, and then to the offset.
std::optional<std::int64_t> GoRules::frame_size(std::uint32_t table, std::uint64_t offset) const {
  ByteCursor cursor(from(value_tables_, table));
  std::int64_t value = -1;
  for (std::uint64_t end = 0; table != 0;) {
    const auto change = static_cast<std::uint32_t>(cursor.uleb128());
    if (!cursor.ok() || (change == 0 && end > 0)) break;
    const std::int64_t half = change / 2;
    value += change % 2 == 0 ? half : -half - 1;
    end += cursor.uleb128();
    if (offset < end) return value;
  }
  return std::nullopt;
}

}  // namespace dwell
