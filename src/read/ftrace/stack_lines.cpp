#include "read/ftrace/stack_lines.h"

#include <fmt/core.h>

#include "read/printed/scan.h"

namespace dwell::ftrace {
namespace {

using namespace scan;

std::optional<NamedFrame> parse_frame(std::string_view text, bool kernel) {
  NamedFrame frame{.kernel = kernel};
  // "/bin/sh[+0x1f0]". That counts from the start of a mapping, and not of the file.
  if (const std::size_t offset = text.rfind("[+0x"); !kernel && offset != kNowhere) {
    frame.module = text.substr(0, offset);
    frame.name = "[" + frame.module.substr(frame.module.rfind('/') + 1) + "]";
    return frame;
  }
  std::string_view word = first_word(text);
  const bool bracketed = take(word, "<") || take(word, "(");
  if (bracketed && !word.empty()) word.remove_suffix(1);
  // "add" is a name.
  const auto address = hex_number(word);
  if (address && (bracketed || is_digit(word.front()) || word.size() >= 8)) {
    if (*address == 0) return std::nullopt;
    frame.name = fmt::format("{:#x}", *address);
    return frame;
  }
  frame.name = kernel_function_in(text);
  if (frame.name.empty() || frame.name == "??") return std::nullopt;
  take_first_word(text);
  const std::string_view module = first_word(text);
  if (kernel) frame.module = module.starts_with('[') ? module : "[kernel.kallsyms]";
  return frame;
}

}  // namespace

std::string_view kernel_function_in(std::string_view text) {
  // Such as "[FTRACE TRAMPOLINE]".
  if (text = stripped(text); text.starts_with('[')) return text.substr(0, text.find(']') + 1);
  return text.substr(0, text.find_first_of(" +("));
}

const NamedFrame* StackLines::frame_of(std::string_view text, bool kernel) {
  constexpr std::size_t kMostKnown = 100'000;
  Known& known = known_.at(kernel ? 1 : 0);
  if (const auto found = known.find(text); found != known.end()) return found->second;
  if (known.size() == kMostKnown) known.clear();
  std::optional<NamedFrame> frame = parse_frame(stripped(text), kernel);
  return known.emplace(text, frame ? table_.intern(std::move(*frame)) : nullptr).first->second;
}

}  // namespace dwell::ftrace
