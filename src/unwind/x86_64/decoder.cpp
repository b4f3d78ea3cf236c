#include "unwind/x86_64/decoder.h"

#include <Zydis/Zydis.h>

#include "base/text.h"

namespace dwell::x86_64 {
namespace {

using Op = Instruction::Op;

constexpr std::uint64_t kPageSize = 1024;
constexpr std::uint64_t kOverlap = 32;  // So that an instruction or a pattern is within one page.

// Only for the sixteen general registers at their full width.
std::optional<Reg> to_reg(ZydisRegister reg) {
  static constexpr std::array kByEncoding{Reg::ax,  Reg::cx,  Reg::dx,  Reg::bx, Reg::sp,  Reg::bp,
                                          Reg::si,  Reg::di,  Reg::r8,  Reg::r9, Reg::r10, Reg::r11,
                                          Reg::r12, Reg::r13, Reg::r14, Reg::r15};
  if (reg < ZYDIS_REGISTER_RAX || reg > ZYDIS_REGISTER_R15) return std::nullopt;
  return kByEncoding[reg - ZYDIS_REGISTER_RAX];
}

std::optional<Reg> register_of(const ZydisDecodedOperand& operand) {
  return operand.type == ZYDIS_OPERAND_TYPE_REGISTER ? to_reg(operand.reg.value) : std::nullopt;
}

// The register of an operand of the form offset(%register).
std::optional<Reg> base_of(const ZydisDecodedOperand& operand) {
  const bool simple =
      operand.type == ZYDIS_OPERAND_TYPE_MEMORY && operand.mem.index == ZYDIS_REGISTER_NONE &&
      operand.mem.segment != ZYDIS_REGISTER_FS && operand.mem.segment != ZYDIS_REGISTER_GS;
  return simple ? to_reg(operand.mem.base) : std::nullopt;
}

void classify_data(ZydisMnemonic mnemonic, const ZydisDecodedOperand& first,
                   const ZydisDecodedOperand& second, Instruction& out) {
  const auto is = [&](Op op, std::optional<Reg> to, std::optional<Reg> from, std::int64_t offset) {
    if (!to || !from) return;
    out.op = op;
    out.to = to;
    out.from = from;
    out.offset = offset;
  };
  const std::optional<Reg> target = register_of(first);
  if (second.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
    if (mnemonic == ZYDIS_MNEMONIC_ADD) is(Op::move, target, target, second.imm.value.s);
    if (mnemonic == ZYDIS_MNEMONIC_AND) is(Op::align, target, target, second.imm.value.s);
    if (mnemonic == ZYDIS_MNEMONIC_SUB) is(Op::move, target, target, -second.imm.value.s);
  } else if (second.type == ZYDIS_OPERAND_TYPE_MEMORY) {
    const std::int64_t offset = second.mem.disp.value;
    if (mnemonic == ZYDIS_MNEMONIC_LEA) is(Op::move, target, base_of(second), offset);
    if (mnemonic == ZYDIS_MNEMONIC_MOV) is(Op::load, target, base_of(second), offset);
  } else if (mnemonic == ZYDIS_MNEMONIC_MOV && first.type == ZYDIS_OPERAND_TYPE_MEMORY) {
    is(Op::store, base_of(first), register_of(second), first.mem.disp.value);
  } else if (mnemonic == ZYDIS_MNEMONIC_MOV) {
    is(Op::move, target, register_of(second), 0);
  }
}

Op control_op(const ZydisDecodedInstruction& decoded) {
  switch (decoded.mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
    case ZYDIS_MNEMONIC_ENDBR64: return Op::padding;
    case ZYDIS_MNEMONIC_PUSH:
    case ZYDIS_MNEMONIC_PUSHFQ: return Op::push;
    case ZYDIS_MNEMONIC_POP:
    case ZYDIS_MNEMONIC_POPFQ: return Op::pop;
    case ZYDIS_MNEMONIC_LEAVE: return Op::leave;
    case ZYDIS_MNEMONIC_CALL: return Op::call;
    case ZYDIS_MNEMONIC_JMP: return Op::jump;
    case ZYDIS_MNEMONIC_RET: return Op::ret;
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_UD2: return Op::trap;
    default: return decoded.meta.category == ZYDIS_CATEGORY_COND_BR ? Op::branch : Op::other;
  }
}

}  // namespace

std::optional<Instruction> Decoder::at(std::uint64_t address) {
  const Bytes bytes = bytes_at(address);
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisDecodedInstruction decoded;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands{};
  if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes.data(), bytes.size(), &decoded,
                                           operands.data()))) {
    return std::nullopt;
  }

  Instruction out{.op = control_op(decoded), .address = address, .next = address + decoded.length};
  for (const ZydisDecodedOperand& operand : std::span(operands).first(decoded.operand_count)) {
    if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER) continue;
    const std::optional<Reg> reg =
        to_reg(ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand.reg.value));
    if (reg && (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0) {
      out.written |= 1U << raw(*reg);
    }
  }

  const ZydisDecodedOperand& first = operands[0];
  if (out.op == Op::push) out.from = register_of(first);
  if (out.op == Op::pop) out.to = register_of(first);
  if (out.op == Op::other) classify_data(decoded.mnemonic, first, operands[1], out);
  if (first.type == ZYDIS_OPERAND_TYPE_IMMEDIATE && first.imm.is_relative != 0) {
    out.target = out.next + first.imm.value.s;
  }
  out.through_slot =
      first.type == ZYDIS_OPERAND_TYPE_MEMORY && first.mem.base == ZYDIS_REGISTER_RIP;
  return out;
}

bool Decoder::matches(std::uint64_t address, std::string_view pattern) {
  ByteCursor cursor(bytes_at(address));
  while (!pattern.empty()) {
    const auto actual = cursor.read<std::uint8_t>();
    const std::optional<std::uint8_t> wanted = parse_integer<std::uint8_t>(take_word(pattern), 16);
    if (wanted && *wanted != actual) return false;
  }
  return cursor.ok();
}

Bytes Decoder::bytes_at(std::uint64_t address) {
  // A segment can begin within a page, as lld's do. The bytes are then read from the address.
  for (const std::uint64_t start : {address - address % kPageSize, address}) {
    const auto [place, is_new] = pages_.try_emplace(start);
    std::vector<std::byte>& page = place->second;
    if (is_new) {
      page.resize(kPageSize + kOverlap);
      page.resize(binary_.read(FileAddress{start}, page));
    }
    if (address - start < page.size()) return Bytes(page).subspan(address - start);
  }
  return {};
}

}  // namespace dwell::x86_64
