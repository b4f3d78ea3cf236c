#include "read/imported.h"

#include "base/error.h"
#include "base/temporary.h"
#include "support/scratch.h"

namespace dwell::test {

std::string fixture_path(std::string_view name) {
  return source_path("tests/read/fixtures/" + std::string(name));
}

std::string fixture_bytes(std::string_view name) {
  std::optional<std::string> bytes = read_file(fixture_path(name));
  if (!bytes) throw Error("cannot read " + fixture_path(name));
  return *bytes;
}

Imported::Imported(Input input, const ImportOptions& options)
    : recording_(path_of_descriptor(import_input(input, "", options).temporary)) {
  recording_.set_path(input.name());
}

Imported Imported::of_file(const std::string& path, const ImportOptions& options) {
  return {Input::open(path), options};
}

Imported Imported::of_bytes(std::string_view bytes, const ImportOptions& options) {
  return {Input::of_bytes(bytes, "bytes"), options};
}

std::string Imported::format() const { return recording_.meta("source_format").value_or(""); }

std::string Imported::answer(const std::string& query) const {
  const Result result = recording_.query(query);
  std::string text;
  for (std::size_t row = 0; row < result.rows(); ++row) {
    for (std::size_t column = 0; column < result.columns(); ++column) {
      text += column > 0 ? " " : row > 0 ? " | " : "";
      text += to_text(result.value(row, column));
    }
  }
  return text;
}

std::int64_t Imported::number(const std::string& query) const {
  const Result result = recording_.query(query);
  if (result.rows() == 0) throw Error("no row answers " + query);
  return result.integer(0, 0);
}

std::string Imported::losses() const {
  return answer("SELECT cause || ': ' || count FROM losses ORDER BY cause");
}

std::map<std::string, std::int64_t> Imported::folded(const std::string& event) const {
  const Result rows = recording_.query(
      "SELECT concat_ws(';', nullif(name, ''), array_to_string(frames, ';')), sum(weight) "
      "FROM samples JOIN threads USING (thread_id) JOIN stacks USING (stack_id) "
      "WHERE $1 IN ('', event) GROUP BY 1",
      {event});
  std::map<std::string, std::int64_t> weights;
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    weights[std::string(rows.text(row, 0))] = rows.integer(row, 1);
  }
  return weights;
}

}  // namespace dwell::test
