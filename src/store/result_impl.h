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
  // A column of one chunk. Asking the library for these anew would be most of the cost of a cell.
  struct Vector {
    explicit Vector(duckdb_vector vector);
    bool is_null(idx_t row) const {
      return validity != nullptr && (validity[row / 64] >> (row % 64) & 1) == 0;
    }
    template <class Element>
    const Element& at(idx_t row) const {
      return static_cast<const Element*>(data)[row];
    }

    duckdb_vector handle;
    const void* data;
    const std::uint64_t* validity;
  };
  struct Cell {
    const Vector* vector;
    idx_t row;
  };

  // Takes the answer's columns, and none of its rows.
  explicit Impl(duck::Answer& answer);
  void add(duck::Chunk chunk);
  Cell cell(std::size_t row, std::size_t column) const;

  std::vector<Column> columns;
  std::vector<duck::Chunk> chunks;
  std::vector<Vector> vectors;         // Chunk by chunk.
  std::vector<std::size_t> starts{0};  // Each chunk's first row, and then the number of rows.
};

Value value_at(duckdb_vector vector, duckdb_logical_type type, idx_t row);

}  // namespace dwell
