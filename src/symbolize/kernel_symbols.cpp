#include <algorithm>
#include <charconv>

#include "symbolize/names.h"
#include "symbolize/symbolizer.h"

namespace dwell {
namespace {

// kallsyms gives no sizes. No function is this long, so such an address is in unlisted code.
constexpr std::uint64_t kLongestFunction = std::uint64_t{256} << 10;

struct Symbol {
  std::uint64_t address;
  std::uint32_t name_start;
  std::uint32_t name_size;  // 0 where code ends.
};

// The linker's marks share their addresses with functions.
bool is_mark(std::string_view name) {
  return name.starts_with('_') &&
         (name.ends_with("text_start") || name.ends_with("text_end") || name == "_text" ||
          name == "_stext" || name == "_etext" || name == "_sinittext" || name == "_einittext" ||
          name.starts_with("__pi_"));
}

}  // namespace

struct KernelSymbols::Impl {
  std::vector<Symbol> symbols;
  std::string names;

  // "ADDRESS TYPE NAME", and a tab and "[MODULE]" unless it is built in.
  void add(std::string_view line) {
    std::uint64_t address = 0;
    const char* end = std::from_chars(line.data(), line.data() + line.size(), address, 16).ptr;
    line.remove_prefix(end - line.data());
    if (address == 0 || line.size() < 4) return;
    const char type = line[1];
    std::string_view name = line.substr(3, line.find('\t', 3) - 3);
    // The padding before each function never runs, and would double the table.
    if (name.starts_with("__pfx_") || name.starts_with("__cfi_")) return;
    const bool is_code = type == 't' || type == 'T' || type == 'w' || type == 'W';
    if (!is_code || is_mark(name)) name = {};
    symbols.push_back({address, static_cast<std::uint32_t>(names.size()),
                       static_cast<std::uint32_t>(name.size())});
    names += name;
  }
};

KernelSymbols::KernelSymbols(std::string_view kallsyms) : impl_(std::make_unique<Impl>()) {
  while (!kallsyms.empty()) {
    const std::size_t size = std::min(kallsyms.find('\n'), kallsyms.size() - 1) + 1;
    std::string_view line = kallsyms.substr(0, size);
    while (line.ends_with('\n') || line.ends_with('\r')) line.remove_suffix(1);
    impl_->add(line);
    kallsyms.remove_prefix(size);
  }
  // The kernel's own symbols come sorted, the preferred alias first; those of modules follow.
  std::vector<Symbol>& symbols = impl_->symbols;
  const auto before = [](const Symbol& a, const Symbol& b) { return a.address < b.address; };
  const auto unsorted = std::is_sorted_until(symbols.begin(), symbols.end(), before);
  std::stable_sort(unsorted, symbols.end(), before);
  std::inplace_merge(symbols.begin(), unsorted, symbols.end(), before);
}

KernelSymbols::~KernelSymbols() = default;

bool KernelSymbols::usable() const { return !impl_->names.empty(); }

std::string_view KernelSymbols::function_at(ProcessAddress address) const {
  const std::vector<Symbol>& symbols = impl_->symbols;
  auto symbol = std::partition_point(symbols.begin(), symbols.end(),
                                     [&](const Symbol& s) { return s.address <= raw(address); });
  if (symbol == symbols.begin()) return {};
  const std::uint64_t start = (symbol - 1)->address;
  if (raw(address) - start >= kLongestFunction) return {};
  std::string_view name;
  while (symbol != symbols.begin() && (--symbol)->address == start) {
    if (symbol->name_size == 0) continue;
    name = std::string_view(impl_->names).substr(symbol->name_start, symbol->name_size);
  }
  return without_clone_suffix(name);
}

}  // namespace dwell
