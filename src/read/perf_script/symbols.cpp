#include "read/perf_script/symbols.h"

#include <array>

#include "read/printed/scan.h"

namespace dwell::perf_script {
namespace {

using namespace scan;

constexpr std::string_view kUnknown = "[unknown]";

// The "(" that the final ")" closes.
std::size_t opening_of(std::string_view text) {
  int depth = 0;
  for (std::size_t at = text.size(); at-- > 0;) {
    if (text[at] == ')') ++depth;
    if (text[at] == '(' && --depth == 0) return at;
  }
  return kNowhere;
}

// Symbols and modules may both hold spaces and parentheses, and a path's need not be balanced.
std::size_t start_of_module(std::string_view text) {
  if (!text.ends_with(')')) return kNowhere;
  const std::size_t open = opening_of(text);
  const bool apart = open != kNowhere && open > 0 && is_blank(text[open - 1]);
  if (apart && (text[open + 1] == '/' || text[open + 1] == '[')) return open;
  if (const std::size_t path = text.rfind(" (/"); path != kNowhere) return path + 1;
  return apart ? open : kNowhere;
}

// Registers, branches and instructions come after the module.
std::string_view without_later_fields(std::string_view text) {
  for (std::size_t at = 0; (at = text.find(") ", at)) != kNowhere; ++at) {
    const std::string_view next = stripped(text.substr(at + 1));
    for (const std::string_view start : {"0x", "ABI:", "ilen:", "insn:"}) {
      if (next.starts_with(start)) return text.substr(0, at + 1);
    }
  }
  return text;
}

std::string_view file_name(std::string_view path) {
  return path.starts_with('[') ? path : path.substr(path.rfind('/') + 1);
}

bool is_kernel(const PrintedFrame& frame) {
  // The top page holds perf's markers, and the -1 that ends a failed unwind.
  const bool high = frame.address >= 0xff00'0000'0000'0000 && frame.address < ~std::uint64_t{0xfff};
  std::string_view name = file_name(frame.module);
  if (name.empty() || name == kUnknown) return high;
  if (name.starts_with("[kernel") || name.starts_with("[guest.kernel") ||
      name.starts_with("vmlinux") || name.ends_with(".ko") || contains(name, ".ko.") ||
      name == "kcore" || name == "kallsyms") {
    return true;
  }
  if (!take(name, "[") || !take_last(name, "]")) return high && !frame.module.starts_with('/');
  constexpr std::array<std::string_view, 10> kUserAreas{"vdso",    "vdso32", "vdsox32", "vsyscall",
                                                        "vectors", "heap",   "stack",   "sigpage",
                                                        "uprobes", "anon"};
  return consists_of(name, is_name_letter) &&
         std::find(kUserAreas.begin(), kUserAreas.end(), name) == kUserAreas.end();
}

bool is_jit(std::string_view module) {
  const std::string_view name = file_name(module);
  return (name.starts_with("perf-") && name.ends_with(".map")) || name.starts_with("jitted-");
}

// Only a template's symbol has one.
std::string_view without_return_type(std::string_view name) {
  if (!name.ends_with('>') || contains(name, "thunk to ")) return name;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (depth == 0 && name.substr(at).starts_with("operator")) break;
    if (std::string_view("<({[").find(name[at]) != kNowhere) ++depth;
    if (std::string_view(">)}]").find(name[at]) != kNowhere) --depth;
    // A lambda's enclosing function keeps its qualifier: "A::f() const::{lambda()#1}".
    if (depth == 0 && name[at] == ' ' && !name.substr(at).starts_with(" const::")) start = at + 1;
  }
  return name.substr(start);
}

// A JVM signs a class as "Ljava/io/File;". Flame graph tools drop the L before a package.
std::string_view jit_function(std::string_view symbol) {
  std::string_view rest = symbol;
  if (take_while(rest, is_name_letter).starts_with('L') && rest.starts_with('/')) {
    symbol.remove_prefix(1);
  }
  return bare_function(symbol);
}

}  // namespace

std::optional<PrintedFrame> parse_frame(std::string_view line) {
  line = stripped(line);
  const auto address = hex_number(take_first_word(line));
  if (!address) return std::nullopt;
  PrintedFrame frame{.address = *address};
  line = without_later_fields(line);
  frame.closed = take_last(line, " (inlined)");
  if (const std::size_t open = start_of_module(line); open != kNowhere) {
    frame.module = line.substr(open + 1, line.size() - open - 2);
    take_last(frame.module, " (deleted)");
    frame.closed = true;
    line = line.substr(0, open);
  }
  frame.symbol = line = stripped(line);
  if (!take_last_while(line, is_hex).empty() && take_last(line, "+0x")) frame.symbol = line;
  return frame;
}

std::string_view bare_function(std::string_view symbol) {
  for (const std::string_view version : {"@@", "@GLIBC"}) {
    symbol = symbol.substr(0, symbol.find(version, 1));
  }
  std::string_view name = symbol.substr(0, symbol.find(" [clone "));
  for (const std::string_view qualifier : {" &&", " &", " volatile", " const"}) {
    take_last(name, qualifier);
  }
  const std::size_t open = name.ends_with(')') ? opening_of(name) : kNowhere;
  if (open == kNowhere || open == 0) return symbol;
  name = name.substr(0, open);
  // After a space it is a remark, as in V8's "push (native)".
  if (name.ends_with(' ') || name.ends_with("::operator") || name == "operator") return symbol;
  return without_return_type(name);
}

std::vector<NamedFrame> frames_of(const PrintedFrame& printed) {
  NamedFrame frame{.kernel = is_kernel(printed)};
  if (printed.module != kUnknown) frame.module = printed.module;
  std::string_view symbol = printed.symbol;
  if (symbol.empty() || symbol == kUnknown || symbol == "unknown") {
    // Not by address: perf prints that relative to the module or not, depending on its version.
    const std::string name(frame.module.empty() ? kUnknown : file_name(frame.module));
    frame.name = name.starts_with('[') ? name : "[" + name + "]";
    return {frame};
  }
  if (!is_jit(printed.module)) {
    frame.name = bare_function(symbol);
    return {frame};
  }
  std::vector<NamedFrame> frames;
  const bool is_chain =
      contains(symbol, "::") && !contains(symbol, "operator->") && !symbol.starts_with("RegExp:");
  while (!symbol.empty()) {
    const std::size_t arrow = is_chain ? symbol.rfind("->") : kNowhere;
    frame.name = jit_function(arrow == kNowhere ? symbol : symbol.substr(arrow + 2));
    if (frame.name.empty()) frame.name = kUnknown;
    frames.push_back(frame);
    symbol = symbol.substr(0, arrow == kNowhere ? 0 : arrow);
  }
  return frames;
}

}  // namespace dwell::perf_script
