#include "store/on_demand.h"

#include <algorithm>
#include <cctype>
#include <string>

#include "base/text.h"
#include "store/database.h"

namespace dwell {
namespace {

bool is_in_word(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

// Removes the first identifier from `text`, with all before it. Those in strings count too, since
// query_table() takes a name in one.
std::string_view take_identifier(std::string_view& text) {
  const auto* first = std::find_if(text.begin(), text.end(), is_in_word);
  const auto* last = std::find_if_not(first, text.end(), is_in_word);
  text = {last, text.end()};
  return {first, last};
}

// Comments name views that the statement does not use.
std::string without_comments(std::string_view statement) {
  std::string code;
  for (const std::string_view line : split(statement, '\n')) {
    code.append(line.substr(0, line.find("-- "))).push_back('\n');
  }
  return code;
}

}  // namespace

void OnDemand::add(std::string_view sql) {
  constexpr std::string_view kStart = "\nCREATE ";
  std::size_t start = sql.starts_with(kStart.substr(1)) ? 0 : sql.find(kStart);
  while (start != std::string_view::npos) {
    const std::size_t end = sql.find(kStart, start + 1);
    const std::string_view statement = sql.substr(start, end - start);
    std::string_view rest = statement;
    take_identifier(rest);  // CREATE
    take_identifier(rest);  // VIEW or MACRO
    waiting_[take_identifier(rest)] = statement;
    start = end;
  }
}

void OnDemand::create_named_in(std::string_view text, const Database& database) {
  std::string name;
  while (!waiting_.empty() && !text.empty()) {
    name = take_identifier(text);
    for (char& letter : name) letter = static_cast<char>(std::tolower(letter));
    create(name, database);
  }
}

void OnDemand::create_all(const Database& database) {
  while (!waiting_.empty()) create(waiting_.begin()->first, database);
}

void OnDemand::create(std::string_view name, const Database& database) {
  const auto found = waiting_.find(name);
  if (found == waiting_.end()) return;
  // It is out of the way while its own text is searched, and back if that was interrupted.
  auto definition = waiting_.extract(found);
  try {
    create_named_in(without_comments(definition.mapped()), database);
    database.query(std::string(definition.mapped()));
  } catch (const DatabaseError&) {
    waiting_.insert(std::move(definition));
    throw;
  }
}

}  // namespace dwell
