#include "symbolize/names.h"

// Or libiberty.h declares a basename() that clashes with the C library's.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include <algorithm>
#include <array>

namespace dwell {
namespace {

// Lists, rather than everything after a dot, since Go, OCaml and OpenMP have dots in their names.
bool is_clone_mark(std::string_view mark, bool numbered) {
  constexpr std::array kAlways{".cold", ".localalias", ".abi0"};
  constexpr std::array kBeforeNumber{".part", ".isra",   ".constprop",   ".lto_priv", ".clone",
                                     ".llvm", ".__uniq", ".specialized", ".__part"};
  const auto in = [&](const auto& list) {
    return std::find(list.begin(), list.end(), mark) != list.end();
  };
  return in(kAlways) || (numbered && in(kBeforeNumber));
}

std::string_view without_number(std::string_view name) {
  const std::size_t dot = name.find_last_not_of("0123456789");
  const bool numbered = dot != std::string_view::npos && name[dot] == '.' && dot + 1 < name.size();
  return numbered ? name.substr(0, dot) : name;
}

struct NameTooLong {};

// A name can refer to its own earlier parts, and so double in length with every few bytes. Nothing
// but an exception stops the demangler.
void append_piece(const char* piece, std::size_t size, void* name) {
  constexpr std::size_t kLongestName = 256 << 10;
  if (static_cast<std::string*>(name)->append(piece, size).size() > kLongestName)
    throw NameTooLong{};
}

std::string demangle(const std::string& symbol) {
  // By default libiberty refuses names over 1 KB, for the sake of small stacks.
  constexpr std::size_t kLongestSafeName = 4096;
  const int options = symbol.size() <= kLongestSafeName ? DMGL_NO_RECURSE_LIMIT : DMGL_NO_OPTS;
  try {
    std::string name;
    // Rust first: its legacy names are also valid C++ names.
    if (rust_demangle_callback(symbol.c_str(), DMGL_NO_OPTS, append_piece, &name) != 0) return name;
    name.clear();
    if (cplus_demangle_v3_callback(symbol.c_str(), options, append_piece, &name) != 0) return name;
  } catch (const NameTooLong&) {
    // It stays mangled.
  }
  return symbol;
}

void erase_abi_tags(std::string& name) {
  for (std::size_t tag = name.find("[abi:"); tag != std::string::npos; tag = name.find("[abi:")) {
    name.erase(tag, std::min(name.find(']', tag), name.size()) + 1 - tag);
  }
}

// The demangler keeps the parameters of a thunk's target.
void erase_parameters(std::string& name) {
  int depth = 0;
  for (std::size_t i = name.rfind(')') + 1; i-- > 0;) {
    if (name[i] == ')') ++depth;
    if (name[i] == '(' && --depth == 0) return name.resize(i);
  }
}

}  // namespace

std::string_view without_clone_suffix(std::string_view symbol) {
  for (;;) {
    const std::string_view stem = without_number(symbol);
    const std::size_t dot = stem.rfind('.');
    if (dot == std::string_view::npos || dot == 0 ||
        !is_clone_mark(stem.substr(dot), stem != symbol)) {
      return symbol;
    }
    symbol = stem.substr(0, dot);
  }
}

bool is_mangled(std::string_view symbol) {
  return symbol.starts_with("_Z") || symbol.starts_with("_R");
}

std::string bare_name(std::string_view symbol) {
  symbol = without_clone_suffix(symbol.substr(0, symbol.find('@', 1)));
  // glibc calls its own functions through hidden aliases with this prefix.
  if (symbol.starts_with("__GI_")) symbol.remove_prefix(5);
  if (!is_mangled(symbol)) {
    // GCC numbers what is local to a function: "lock.0".
    const std::string_view stem = without_number(symbol);
    return std::string(stem.find('.') == std::string_view::npos ? stem : symbol);
  }
  std::string name = demangle(std::string(symbol));
  erase_abi_tags(name);
  if (name.find("thunk to ") != std::string::npos) erase_parameters(name);
  return name;
}

}  // namespace dwell
