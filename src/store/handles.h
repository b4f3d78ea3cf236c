// Owners for the objects of DuckDB's C API. For this folder's .cpp files only.
#pragma once

#include <duckdb.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace dwell::duck {

template <class Raw, auto destroy>
class Handle {
 public:
  Handle() = default;
  explicit Handle(Raw raw) : raw_(raw) {}
  Handle(Handle&& other) noexcept : raw_(std::exchange(other.raw_, Raw{})) {}
  Handle& operator=(Handle other) noexcept {
    std::swap(raw_, other.raw_);
    return *this;
  }
  ~Handle() { destroy(&raw_); }

  Raw get() const { return raw_; }
  Raw* address() { return &raw_; }

 private:
  Raw raw_{};
};

using Answer = Handle<duckdb_result, duckdb_destroy_result>;
using Chunk = Handle<duckdb_data_chunk, duckdb_destroy_data_chunk>;
using Type = Handle<duckdb_logical_type, duckdb_destroy_logical_type>;

// Takes over a string that DuckDB allocated.
inline std::string owned_text(char* text) {
  std::string copy = text != nullptr ? text : "";
  duckdb_free(text);
  return copy;
}

template <class Element>
const Element& element(duckdb_vector vector, idx_t row) {
  return static_cast<const Element*>(duckdb_vector_get_data(vector))[row];
}

inline bool is_null(duckdb_vector vector, idx_t row) {
  return !duckdb_validity_row_is_valid(duckdb_vector_get_validity(vector), row);
}

inline std::string_view text_at(duckdb_vector vector, idx_t row) {
  auto* text = static_cast<duckdb_string_t*>(duckdb_vector_get_data(vector)) + row;
  return {duckdb_string_t_data(text), duckdb_string_t_length(*text)};
}

}  // namespace dwell::duck
