#include "unwind/cfi_rules.h"

#include <dwarf.h>

#include <algorithm>

namespace dwell {
namespace {

using How = Recovery::How;

constexpr std::size_t kMostRememberedStates = 64;

// One row of the table that DWARF describes.
struct State {
  std::uint64_t cfa_base = kRegisterCount;
  std::int64_t cfa_offset = 0;
  std::string_view cfa_expression;
  std::array<std::optional<Recovery>, kRegisterCount> registers;
};

class Interpreter {
 public:
  Interpreter(const CfiSection& section, const Fde& fde, RulePool& pool)
      : section_(section), fde_(fde), pool_(pool) {}

  std::vector<CfiRules::Row> compile() {
    bool sound = run(fde_.cie->instructions);
    initial_ = state_;
    sound = sound && run(fde_.instructions);
    if (offset_ < fde_.size) add_row(sound ? current_rule() : nullptr);
    rows_.shrink_to_fit();
    return std::move(rows_);
  }

 private:
  bool run(Bytes program) {
    program_ = program;
    in_ = ByteCursor(program);
    while (in_.remaining() > 0 && offset_ < fde_.size) {
      const auto code = in_.read<std::uint8_t>();
      const std::uint8_t operand = code & 0x3f;
      switch (code & 0xc0) {
        case DW_CFA_advance_loc: advance(operand); break;
        case DW_CFA_offset: set(operand, How::at_cfa, scaled(in_.uleb128())); break;
        case DW_CFA_restore: restore(operand); break;
        default: run_extended(code);
      }
    }
    return in_.ok();
  }

  void run_extended(std::uint8_t code) {
    switch (code) {
      case DW_CFA_nop: break;
      case DW_CFA_GNU_args_size: in_.uleb128(); break;
      case DW_CFA_advance_loc1: advance(in_.read<std::uint8_t>()); break;
      case DW_CFA_advance_loc2: advance(in_.read<std::uint16_t>()); break;
      case DW_CFA_advance_loc4: advance(in_.read<std::uint32_t>()); break;
      case DW_CFA_set_loc:
        move_to(section_.read_address(in_, program_, *fde_.cie) - fde_.start);
        break;
      case DW_CFA_def_cfa:
        set_cfa_base(in_.uleb128());
        state_.cfa_offset = static_cast<std::int64_t>(in_.uleb128());
        break;
      case DW_CFA_def_cfa_sf:
        set_cfa_base(in_.uleb128());
        state_.cfa_offset = scaled(in_.sleb128());
        break;
      case DW_CFA_def_cfa_register: set_cfa_base(in_.uleb128()); break;
      case DW_CFA_def_cfa_offset:
        state_.cfa_offset = static_cast<std::int64_t>(in_.uleb128());
        break;
      case DW_CFA_def_cfa_offset_sf: state_.cfa_offset = scaled(in_.sleb128()); break;
      case DW_CFA_def_cfa_expression: state_.cfa_expression = expression(); break;
      case DW_CFA_remember_state:
        if (remembered_.size() == kMostRememberedStates) return in_.fail();
        remembered_.push_back(state_);
        break;
      case DW_CFA_restore_state:
        if (remembered_.empty()) return in_.fail();
        state_ = remembered_.back();
        remembered_.pop_back();
        break;
      default: run_for_register(code, in_.uleb128());
    }
  }

  void run_for_register(std::uint8_t code, std::uint64_t reg) {
    switch (code) {
      case DW_CFA_undefined: set(reg, How::lost, 0); break;
      case DW_CFA_same_value: set(reg, How::in_register, static_cast<std::int64_t>(reg)); break;
      case DW_CFA_restore_extended: restore(reg); break;
      case DW_CFA_offset_extended: set(reg, How::at_cfa, scaled(in_.uleb128())); break;
      case DW_CFA_offset_extended_sf: set(reg, How::at_cfa, scaled(in_.sleb128())); break;
      case DW_CFA_GNU_negative_offset_extended:
        set(reg, How::at_cfa, scaled(-in_.uleb128()));
        break;
      case DW_CFA_val_offset: set(reg, How::cfa_plus, scaled(in_.uleb128())); break;
      case DW_CFA_val_offset_sf: set(reg, How::cfa_plus, scaled(in_.sleb128())); break;
      case DW_CFA_register:
        set(reg, How::in_register, static_cast<std::int64_t>(in_.uleb128()));
        break;
      case DW_CFA_expression: set(reg, How::at_expression, 0, expression()); break;
      case DW_CFA_val_expression: set(reg, How::expression, 0, expression()); break;
      default: in_.fail();
    }
  }

  // Unsigned, so that damaged operands wrap around instead of overflowing.
  std::int64_t scaled(std::uint64_t factored) const {
    return static_cast<std::int64_t>(factored * static_cast<std::uint64_t>(fde_.cie->data_factor));
  }

  std::string_view expression() {
    const Bytes bytes = in_.take(in_.uleb128());
    if (bytes.empty()) in_.fail();
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
  }

  void set_cfa_base(std::uint64_t reg) {
    state_.cfa_base = reg;
    state_.cfa_expression = {};
  }

  // Vector registers have higher numbers, and play no part in finding a caller.
  void set(std::uint64_t reg, How how, std::int64_t operand, std::string_view code = {}) {
    if (reg < kRegisterCount) state_.registers[reg] = {static_cast<Reg>(reg), how, operand, code};
  }

  void restore(std::uint64_t reg) {
    if (reg < kRegisterCount) state_.registers[reg] = initial_.registers[reg];
  }

  void advance(std::uint64_t steps) { move_to(offset_ + steps * fde_.cie->code_factor); }

  void move_to(std::uint64_t offset) {
    if (offset < offset_) in_.fail();
    if (!in_.ok() || offset == offset_) return;
    add_row(current_rule());
    offset_ = offset;
  }

  void add_row(const Rule* rule) {
    if (rows_.empty() || rows_.back().rule != rule) {
      rows_.push_back({static_cast<std::uint32_t>(offset_), rule});
    }
  }

  const Rule* current_rule() {
    const std::optional<Recovery>& return_address = state_.registers[raw(Reg::ip)];
    if (!return_address) return nullptr;
    if (return_address->how == How::lost) return pool_.intern({.kind = Rule::Kind::root});

    const bool by_register = state_.cfa_expression.empty();
    if (by_register && state_.cfa_base >= kRegisterCount) return nullptr;
    rule_.kind = fde_.cie->signal_frame ? Rule::Kind::signal : Rule::Kind::call;
    rule_.cfa_base = by_register ? static_cast<Reg>(state_.cfa_base) : Reg::sp;
    rule_.cfa_offset = by_register ? state_.cfa_offset : 0;
    rule_.cfa_expression = state_.cfa_expression;
    rule_.recoveries.clear();
    for (const std::optional<Recovery>& recovery : state_.registers) {
      if (recovery) rule_.recoveries.push_back(*recovery);
    }
    return pool_.intern(rule_);
  }

  const CfiSection& section_;
  const Fde& fde_;
  RulePool& pool_;
  Bytes program_;
  ByteCursor in_{{}};
  std::uint64_t offset_ = 0;
  State state_, initial_;
  std::vector<State> remembered_;
  Rule rule_;  // Kept for its allocation.
  std::vector<CfiRules::Row> rows_;
};

}  // namespace

const std::vector<CfiRules::Row>& CfiRules::rows_of(const CfiSection::Function& function) {
  const auto [place, is_new] = compiled_.try_emplace(function.entry);
  if (is_new) {
    if (const std::optional<Fde> fde = section_.fde_at(function.entry)) {
      place->second = Interpreter(section_, *fde, pool_).compile();
    }
  }
  return place->second;
}

const Rule* CfiRules::find(FileAddress address) {
  const CfiSection::Function* function = section_.function_at(address);
  if (function == nullptr) return nullptr;
  const std::vector<Row>& rows = rows_of(*function);
  const auto after = std::partition_point(rows.begin(), rows.end(), [&](const Row& row) {
    return row.offset <= raw(address) - function->start;
  });
  return after == rows.begin() ? nullptr : std::prev(after)->rule;
}

}  // namespace dwell
