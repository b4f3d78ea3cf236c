#include "render/spreadsheet.h"

#include <charconv>

namespace dwell {
namespace {

bool is_signed_number(std::string_view text) {
  if (text[0] != '-' && text[0] != '+') return false;
  text.remove_prefix(1);
  // from_chars would also take "inf", "nan" and a second sign.
  if (text.find_first_of("0123456789.") != 0) return false;
  double number = 0;
  return std::from_chars(text.begin(), text.end(), number).ptr == text.end();
}

bool is_formula(std::string_view text) {
  // A spreadsheet may trim a cell, and in TSV it takes quotes off.
  const std::size_t start = text.find_first_not_of(" \t\r\n\"");
  if (start == std::string_view::npos || start + 1 == text.size()) return false;
  text.remove_prefix(start);
  return text.find_first_of("=+-@") == 0 && !is_signed_number(text);
}

}  // namespace

std::string as_plain_cell(std::string_view text) {
  return (is_formula(text) ? "'" : "") + std::string(text);
}

}  // namespace dwell
