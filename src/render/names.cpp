#include "render/names.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "render/terminal.h"

namespace dwell {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

// The length of the operator's sign that begins at `at`, if it would pass for a bracket; else 0.
std::size_t operator_sign(std::string_view text, std::size_t at) {
  constexpr std::array<std::string_view, 11> kSigns{"<=>", "<<=", ">>=", "->*", "<<", ">>",
                                                    "<=",  ">=",  "->",  "<",   ">"};
  if (!text.substr(0, at).ends_with("operator")) return text.substr(at).starts_with("->") ? 2 : 0;
  for (const std::string_view sign : kSigns) {
    if (text.substr(at).starts_with(sign)) return sign.size();
  }
  return 0;
}

std::size_t next_bracket(std::string_view text, std::size_t from) {
  while ((from = text.find_first_of("<(>)-", from)) != kNowhere) {
    const std::size_t sign = operator_sign(text, from);
    if (sign == 0 && text[from] != '-') break;
    from += std::max<std::size_t>(sign, 1);
  }
  return from;
}

bool opens(char bracket) { return bracket == '<' || bracket == '('; }

std::size_t closing_bracket(std::string_view text, std::size_t open) {
  std::size_t close = open;
  for (int depth = 1; depth > 0; depth += opens(text[close]) ? 1 : -1) {
    close = next_bracket(text, close + 1);
    if (close == kNowhere) break;
  }
  return close;
}

// The next "::" outside brackets.
std::size_t end_of_scope(std::string_view text, std::size_t from) {
  while (from != kNowhere) {
    const std::size_t colons = text.find("::", from);
    const std::size_t bracket = next_bracket(text, from);
    if (colons <= bracket) return colons;
    from = opens(text[bracket]) ? closing_bracket(text, bracket) : bracket + 1;
  }
  return kNowhere;
}

}  // namespace

std::string abbreviate(std::string_view name, std::size_t room) {
  constexpr std::size_t kShortBrackets = 6;
  constexpr std::string_view kNameless = "(anonymous namespace)::";
  std::string text = printable(name);
  if (display_width(text) <= room) return text;
  for (std::size_t at = 0; (at = text.find(kNameless, at)) != kNowhere;) {
    text.erase(at, kNameless.size());
  }
  // A bracket at the very start is Rust's <Type as Trait>, which is the name itself.
  for (std::size_t open = 0; (open = next_bracket(text, open + 1)) != kNowhere;) {
    if (!opens(text[open])) continue;
    const std::size_t close = closing_bracket(text, open);
    if (close == kNowhere) break;
    if (close - open > kShortBrackets) text.replace(open + 1, close - open - 1, "…");
  }
  return text;
}

std::string fit_name(std::string_view name, std::size_t room) {
  const std::string text = abbreviate(name, room);
  std::string_view rest = text;
  std::size_t width = display_width(text);
  while (width > room) {
    const std::size_t end = end_of_scope(rest, rest.starts_with("::") ? 2 : 0);
    if (end == kNowhere) break;
    width -= display_width(rest.substr(0, end)) - (rest.size() == text.size() ? 1 : 0);
    rest.remove_prefix(end);
  }
  return shorten((rest.size() < text.size() ? "…" : "") + std::string(rest), room);
}

std::string join_within(const std::vector<std::string_view>& names, std::string_view separator,
                        std::size_t room, Last last) {
  std::size_t whole = 0;
  for (const std::string_view name : names) whole += display_width(separator) + name.size();
  const bool crowded = whole > room + display_width(separator);
  const auto spelling = [&](std::size_t i) {
    return std::string(i > 0 ? separator : "") + abbreviate(names[i], crowded ? 0 : room);
  };
  const std::string gap = std::string(separator) + "…";
  const std::size_t end = names.size() - (last == Last::always && names.size() > 1 ? 1 : 0);
  const std::string tail = end < names.size() ? spelling(end) : "";
  // With less room than this, a name that overflows says more than one that fits.
  constexpr std::size_t kLeastRoom = 20;
  const std::size_t reserved = display_width(tail) + (end > 1 ? display_width(gap) : 0);
  std::string text = fit_name(spelling(0), std::max(room, reserved + kLeastRoom) - reserved);
  for (std::size_t i = 1; i < end; ++i) {
    const std::string next = spelling(i);
    const std::size_t after = display_width(tail) + (i + 1 < end ? display_width(gap) : 0);
    if (display_width(text) + display_width(next) + after > room) return text.append(gap) + tail;
    text += next;
  }
  return text + tail;
}

}  // namespace dwell
