#include "store/appender.h"

#include <cstdint>
#include <cstring>

#include "base/text.h"

namespace dwell {
namespace {

bool is_ascii(std::string_view text) {
  std::uint64_t bits = 0;
  for (std::uint64_t word = 0; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    bits |= word;
  }
  for (const char byte : text) bits |= static_cast<unsigned char>(byte);
  return (bits & 0x8080808080808080) == 0;
}

constexpr std::size_t kInlinedBytes = sizeof duckdb_string_t{}.value.inlined.inlined;

// Short text lies within its slot, and longer text is pointed to.
void fill_slot(duckdb_vector vector, idx_t row, std::string_view text) {
  duckdb_string_t slot{};
  slot.value.inlined.length = static_cast<std::uint32_t>(text.size());
  if (text.size() <= kInlinedBytes) {
    text.copy(slot.value.inlined.inlined, kInlinedBytes);
  } else {
    text.copy(slot.value.pointer.prefix, sizeof slot.value.pointer.prefix);
    slot.value.pointer.ptr = const_cast<char*>(text.data());
  }
  static_cast<duckdb_string_t*>(duckdb_vector_get_data(vector))[row] = slot;
}

}  // namespace

Appender::Appender(const Database& database, const char* table, const std::string& statement) {
  check(duckdb_appender_create(database.connection(), nullptr, table, appender_.address()));
  std::vector<duck::Type> owners;
  std::vector<duckdb_logical_type> types;
  for (idx_t i = 0; i < duckdb_appender_column_count(appender_.get()); ++i) {
    types.push_back(owners.emplace_back(duckdb_appender_column_type(appender_.get(), i)).get());
  }
  if (!statement.empty()) {
    appender_ = {};
    check(duckdb_appender_create_query(database.connection(), statement.c_str(), types.size(),
                                       types.data(), nullptr, nullptr, appender_.address()));
  }
  chunk_ = duck::Chunk(duckdb_create_data_chunk(types.data(), types.size()));
  for (idx_t i = 0; i < types.size(); ++i) {
    vectors_.push_back(duckdb_data_chunk_get_vector(chunk_.get(), i));
  }
}

void Appender::close() {
  if (size_ != 0) pass_chunk();
  check(duckdb_appender_close(appender_.get()));
}

void Appender::put(duckdb_vector vector, idx_t row, std::string_view text) {
  // DuckDB does not check text on this path, and misbehaves later if it is not UTF-8.
  const bool ascii = is_ascii(text);
  if (ascii && text.size() <= kInlinedBytes) return fill_slot(vector, row, text);
  const std::string mended = ascii ? std::string() : valid_utf8(text);
  if (!ascii) text = mended;
  duckdb_vector_assign_string_element_len(vector, row, text.data(), text.size());
}

void Appender::put(duckdb_vector vector, idx_t row, LastingText lasting) {
  if (is_ascii(lasting.text)) return fill_slot(vector, row, lasting.text);
  put(vector, row, lasting.text);
}

idx_t Appender::start_list(duckdb_vector vector, idx_t row, idx_t size) {
  const idx_t offset = duckdb_list_vector_get_size(vector);
  static_cast<duckdb_list_entry*>(duckdb_vector_get_data(vector))[row] = {offset, size};
  DWELL_CHECK(duckdb_list_vector_reserve(vector, offset + size) == DuckDBSuccess);
  duckdb_list_vector_set_size(vector, offset + size);
  return offset;
}

void Appender::check(duckdb_state state) const {
  if (state != DuckDBSuccess) throw DatabaseError(duckdb_appender_error(appender_.get()));
}

void Appender::pass_chunk() {
  duckdb_data_chunk_set_size(chunk_.get(), std::exchange(size_, 0));
  check(duckdb_append_data_chunk(appender_.get(), chunk_.get()));
  duckdb_data_chunk_reset(chunk_.get());
}

}  // namespace dwell
