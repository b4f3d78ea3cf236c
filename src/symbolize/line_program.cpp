#include "symbolize/line_program.h"

#include <dwarf.h>

#include <algorithm>
#include <utility>

#include "base/byte_order.h"

namespace dwell {
namespace {

using LineSequence = std::vector<LineRow>;  // The last row is where it ends.

// What a table's header says of its opcodes.
struct LineEncoding {
  bool big_endian = false;
  std::uint8_t instruction_size = 0;
  std::int8_t line_base = 0;
  std::uint8_t line_range = 0;
  std::uint8_t first_special = 0;
  Bytes operand_counts;  // Of the standard opcodes, from 1.
};

std::optional<LineEncoding> line_encoding_in(Bytes fields, std::uint64_t version, bool big_endian) {
  ByteCursor cursor(fields);
  LineEncoding encoding{big_endian, cursor.read<std::uint8_t>()};
  cursor.take(version >= 4 ? 2 : 1);  // Operations in a VLIW instruction, and default_is_stmt.
  encoding.line_base = cursor.read<std::int8_t>();
  encoding.line_range = cursor.read<std::uint8_t>();
  encoding.first_special = cursor.read<std::uint8_t>();
  encoding.operand_counts = cursor.take(encoding.first_special - std::uint64_t{1});
  if (!cursor.ok() || encoding.line_range == 0) return std::nullopt;
  return encoding;
}

class LineMachine {
 public:
  LineMachine(const LineEncoding& encoding, Bytes program) : encoding_(encoding), code_(program) {}

  std::optional<std::vector<LineSequence>> run() {
    while (code_.remaining() > 0) step(code_.read<std::uint8_t>());
    close_sequence();
    return code_.ok() ? std::optional(std::move(sequences_)) : std::nullopt;
  }

 private:
  static constexpr LineRow kFirstState{0, {1, 1}};

  void step(unsigned opcode) {
    if (opcode >= encoding_.first_special) {
      const unsigned special = opcode - encoding_.first_special;
      advance(special / encoding_.line_range);
      state_.source.line += encoding_.line_base + special % encoding_.line_range;
      return add_row();
    }
    switch (opcode) {
      case 0: return extended_step(code_.take(code_.uleb128()));
      case DW_LNS_copy: return add_row();
      case DW_LNS_advance_pc: return advance(code_.uleb128());
      case DW_LNS_const_add_pc:
        return advance((255 - encoding_.first_special) / encoding_.line_range);
      case DW_LNS_fixed_advance_pc:
        state_.address += load_unsigned(code_.take(2), encoding_.big_endian);
        return;
      case DW_LNS_advance_line:
        state_.source.line += static_cast<std::uint32_t>(code_.sleb128());
        return;
      case DW_LNS_set_file:
        state_.source.file = static_cast<std::uint32_t>(code_.uleb128());
        return;
      default:
        for (int left = raw(encoding_.operand_counts[opcode - 1]); left > 0; --left) {
          code_.uleb128();
        }
    }
  }

  void extended_step(Bytes instruction) {
    const unsigned opcode = instruction.empty() ? 0 : raw(instruction.front());
    if (opcode == DW_LNE_set_address) {
      state_.address = load_unsigned(instruction.subspan(1), encoding_.big_endian);
    } else if (opcode == DW_LNE_end_sequence) {
      add_row();
      close_sequence();
      state_ = kFirstState;
    }
  }

  void advance(std::uint64_t instructions) {
    state_.address += instructions * encoding_.instruction_size;
  }

  // Addresses only rise within a sequence. A linker that marks discarded code with the highest
  // address breaks that, and damage does: the sequence is then of no use.
  void add_row() {
    fell_ |= !open_.empty() && state_.address < open_.back().address;
    open_.push_back(state_);
  }

  void close_sequence() {
    if (!std::exchange(fell_, false) && open_.size() > 1) {
      open_.back().source = {};
      sequences_.push_back(open_);
    }
    open_.clear();
  }

  LineEncoding encoding_;
  ByteCursor code_;
  LineRow state_ = kFirstState;
  LineSequence open_;
  bool fell_ = false;
  std::vector<LineSequence> sequences_;
};

// Of sequences that overlap, as those of functions that the linker folded do, the first is kept.
std::vector<LineRow> merged_rows(std::vector<LineSequence> sequences, FileAddress start_of_code) {
  std::stable_sort(sequences.begin(), sequences.end(), [](const auto& a, const auto& b) {
    return a.front().address < b.front().address;
  });
  std::vector<LineRow> rows;
  std::uint64_t free_from = raw(start_of_code);
  for (const LineSequence& sequence : sequences) {
    if (sequence.front().address < free_from) continue;
    free_from = sequence.back().address;
    for (const LineRow& row : sequence) {
      if (!rows.empty() && rows.back().address == row.address) rows.pop_back();
      if (rows.empty() || rows.back().source != row.source) rows.push_back(row);
    }
  }
  rows.shrink_to_fit();
  return rows;
}

}  // namespace

std::optional<LineProgram> run_line_program(Bytes table, bool big_endian,
                                            FileAddress start_of_code) {
  ByteCursor outer(table);
  const std::size_t width = ByteCursor(table).read<std::uint32_t>() == UINT32_MAX ? 8 : 4;
  outer.take(width - 4);
  const std::size_t length_at = outer.position();
  ByteCursor unit(outer.take(load_unsigned(outer.take(width), big_endian)));
  const std::uint64_t version = load_unsigned(unit.take(2), big_endian);
  if (version < 2 || version > 5) return std::nullopt;
  if (version == 5) unit.take(2);  // The sizes of an address and of a segment selector.
  const auto encoding =
      line_encoding_in(unit.take(load_unsigned(unit.take(width), big_endian)), version, big_endian);
  if (!encoding) return std::nullopt;
  const std::uint64_t header_length = unit.position();
  auto sequences = LineMachine(*encoding, unit.take(unit.remaining())).run();
  if (!sequences) return std::nullopt;

  const Bytes header = table.first(length_at + width + header_length);
  LineProgram program{merged_rows(std::move(*sequences), start_of_code),
                      {header.begin(), header.end()}};
  store_unsigned(header_length, std::span(program.header).subspan(length_at, width), big_endian);
  // libdw can read a little beyond a damaged header.
  program.header.resize(header.size() + 16);
  return program;
}

}  // namespace dwell
