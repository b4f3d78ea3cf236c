// What a Result holds. For this folder's .cpp files only.
#pragma once

#include <string>
#include <vector>

#include "store/handles.h"
#include "store/result.h"

namespace dwell {

struct Result::Impl {
  struct Column {
    std::string name;
    duck::Type type;
    duckdb_type type_id;
  };
  struct Cell {
    duckdb_vector vector;
    idx_t row;
  };

  // Takes the answer's columns, and none of its rows.
  explicit Impl(duck::Answer& answer);
  void add(duck::Chunk chunk);
  Cell cell(std::size_t row, std::size_t column) const;

  std::vector<Column> columns;
  std::vector<duck::Chunk> chunks;
  std::vector<std::size_t> starts{0};  // Each chunk's first row, and then the number of rows.
};

Value value_at(duckdb_vector vector, duckdb_logical_type type, idx_t row);

}  // namespace dwell
