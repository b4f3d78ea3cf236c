#include "perf_abi/tidy_format.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <optional>
#include <vector>

#include "base/text.h"

namespace dwell {
namespace {

constexpr std::size_t kLongestDeclaration = 512;

bool is_in_word(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

// The number in "KEY:NUMBER;". A record is smaller than 64 KB, and ids have 16 bits too.
std::optional<std::uint16_t> number_after(std::string_view line, std::string_view key) {
  const std::size_t start = line.rfind(key);
  if (start == std::string_view::npos) return std::nullopt;
  line.remove_prefix(start + key.size());
  return parse_integer<std::uint16_t>(trim(line.substr(0, line.find(';'))));
}

struct Declaration {
  std::vector<std::string_view> words;  // Those of the type, stars among them, then the name.
  std::string brackets;
};

// Whatever stands in parentheses is an attribute. A length that is no number, such as
// TASK_COMM_LEN, is left for the field's size to tell.
Declaration declaration_of(std::string_view text) {
  Declaration declaration;
  for (int depth = 0; !text.empty();) {
    std::size_t size = std::find_if_not(text.begin(), text.end(), is_in_word) - text.begin();
    const std::string_view word = text.substr(0, std::max<std::size_t>(size, 1));
    if (word == "[") {
      size = std::min(text.find(']'), text.size());
      const auto length = parse_integer<std::uint16_t>(text.substr(1, size - 1));
      const bool counted = length && declaration.brackets.empty();
      declaration.brackets = counted ? fmt::format("[{}]", *length) : "[]";
    } else if (word == "(" || word == ")") {
      depth += word == "(" ? 1 : -1;
    } else if (depth == 0 && (size > 0 || word == "*") && word != "__attribute__") {
      declaration.words.push_back(word);
    }
    text.remove_prefix(std::max<std::size_t>(size, 1));
  }
  return declaration;
}

// `line` is what follows "field:".
std::string tidy_field(std::string_view line) {
  const std::string_view text = line.substr(0, line.find(';'));
  const auto offset = number_after(line, "offset:");
  const auto size = number_after(line, "size:");
  if (!offset || !size || text.size() > kLongestDeclaration) return {};
  auto [words, brackets] = declaration_of(text);
  if (words.size() < 2 || words.front() == "*" || words.back() == "*") return {};
  const std::string_view name = words.back();
  if (name.starts_with("common_")) return {};
  words.pop_back();
  std::string type;
  for (const std::string_view word : words) type.append(word).append(" ");
  return fmt::format("\tfield:{}{}{};\toffset:{};\tsize:{};\tsigned:{};\n", type, name, brackets,
                     *offset, *size, number_after(line, "signed:") == 1 ? 1 : 0);
}

}  // namespace

std::string tidy_format(std::string_view format) {
  std::optional<std::uint16_t> id;
  std::string fields;
  for (std::string_view line : split(format.substr(0, format.find("\nprint fmt:")), '\n')) {
    line = trim(line);
    if (line.starts_with("ID:")) id = number_after(line, "ID:");
    if (line.starts_with("field")) fields += tidy_field(line.substr(line.find(':') + 1));
  }
  if (!id) return {};
  return fmt::format(
      "name: event\nID: {}\nformat:\n"
      "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
      "{}\nprint fmt: \"\"\n",
      *id, fields);
}

}  // namespace dwell
