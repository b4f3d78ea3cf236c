// Adds rows to a table through data chunks, which is many times as fast as value by value.
#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "store/database.h"

namespace dwell {

class FrameName;

// Text that lives until the appender is closed, and so need not be copied.
struct LastingText {
  std::string_view text;
};

class Appender {
 public:
  // With a `statement`, the rows go to that instead, as the relation `appended_data` with the
  // table's column types and the names col1, col2 and so on. All calls throw DatabaseError.
  Appender(const Database& database, const char* table, const std::string& statement = {});

  // A number or an id must have the width of its column.
  template <class... Values>
  void row(const Values&... values) {
    DWELL_CHECK(sizeof...(values) == vectors_.size());
    std::size_t column = 0;
    (put(vectors_[column++], size_, values), ...);
    if (++size_ == capacity_) pass_chunk();
  }

  void close();

 private:
  template <class Number>
  static std::enable_if_t<std::is_arithmetic_v<Number> || std::is_enum_v<Number>> put(
      duckdb_vector vector, idx_t row, Number number) {
    static_cast<Number*>(duckdb_vector_get_data(vector))[row] = number;
  }

  static void put(duckdb_vector vector, idx_t row, std::string_view text);
  static void put(duckdb_vector vector, idx_t row, LastingText lasting);

  // A template, so that no string converts to it.
  template <std::same_as<FrameName> Name>
  static void put(duckdb_vector vector, idx_t row, const Name& name) {
    put(vector, row, LastingText{name.text()});
  }

  template <class Inner>
  static void put(duckdb_vector vector, idx_t row, const std::optional<Inner>& maybe) {
    if (maybe) return put(vector, row, *maybe);
    duckdb_vector_ensure_validity_writable(vector);
    duckdb_validity_set_row_invalid(duckdb_vector_get_validity(vector), row);
  }

  template <class Item>
  static void put(duckdb_vector vector, idx_t row, const std::vector<Item>& items) {
    idx_t next = start_list(vector, row, items.size());
    duckdb_vector child = duckdb_list_vector_get_child(vector);
    for (const Item& item : items) put(child, next++, item);
  }

  // Makes room for the items, and returns the place of the first.
  static idx_t start_list(duckdb_vector vector, idx_t row, idx_t size);
  void check(duckdb_state state) const;
  void pass_chunk();

  duck::Handle<duckdb_appender, duckdb_appender_destroy> appender_;
  duck::Chunk chunk_;
  std::vector<duckdb_vector> vectors_;
  idx_t size_ = 0;
  idx_t capacity_ = duckdb_vector_size();
};

inline std::optional<std::string_view> unless_empty(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional<std::string_view>(text);
}

template <class Row, class Add>
void append(const Database& database, const char* table, const std::vector<Row>& rows, Add add) {
  if (rows.empty()) return;
  Appender appender(database, table);
  for (const Row& row : rows) add(appender, row);
  appender.close();
}

}  // namespace dwell
