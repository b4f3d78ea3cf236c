#include "store/result.h"

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/text.h"
#include "store/result_impl.h"

namespace dwell {
namespace {

using duck::element;
using Column = Result::Impl::Column;

[[noreturn]] void unsuitable(const Column& column, const std::string& expected) {
  throw Error("the column '" + column.name + "' does not hold " + expected);
}

std::int64_t integer_at(duckdb_vector vector, duckdb_type type, idx_t row, const Column& column) {
  if (duck::is_null(vector, row)) return 0;
  switch (type) {
    case DUCKDB_TYPE_TINYINT: return element<std::int8_t>(vector, row);
    case DUCKDB_TYPE_SMALLINT: return element<std::int16_t>(vector, row);
    case DUCKDB_TYPE_INTEGER: return element<std::int32_t>(vector, row);
    case DUCKDB_TYPE_BIGINT: return element<std::int64_t>(vector, row);
    case DUCKDB_TYPE_UTINYINT: return element<std::uint8_t>(vector, row);
    case DUCKDB_TYPE_USMALLINT: return element<std::uint16_t>(vector, row);
    case DUCKDB_TYPE_UINTEGER: return element<std::uint32_t>(vector, row);
    // An address keeps its bits.
    case DUCKDB_TYPE_UBIGINT: return element<std::int64_t>(vector, row);
    case DUCKDB_TYPE_HUGEINT:
    case DUCKDB_TYPE_UHUGEINT: {
      const auto wide = element<duckdb_hugeint>(vector, row);
      const auto low = static_cast<std::int64_t>(wide.lower);
      if (wide.upper != (low < 0 ? -1 : 0)) unsuitable(column, "integers of 64 bits");
      return low;
    }
    default: unsuitable(column, "integers");
  }
}

std::string_view text_at(duckdb_vector vector, duckdb_type type, idx_t row, const Column& column) {
  if (duck::is_null(vector, row)) return {};
  if (type != DUCKDB_TYPE_VARCHAR) unsuitable(column, "text");
  return duck::text_at(vector, row);
}

template <class Item>
std::vector<Item> items_of(const Result::Impl& result, std::size_t row, std::size_t column,
                           Item (*read)(duckdb_vector, duckdb_type, idx_t, const Column&)) {
  const Result::Impl::Cell cell = result.cell(row, column);
  const Column& list = result.columns[column];
  if (duck::is_null(cell.vector, cell.row)) return {};
  if (list.type_id != DUCKDB_TYPE_LIST) unsuitable(list, "lists");
  const duckdb_type type =
      duckdb_get_type_id(duck::Type(duckdb_list_type_child_type(list.type.get())).get());
  const auto range = element<duckdb_list_entry>(cell.vector, cell.row);
  duckdb_vector vector = duckdb_list_vector_get_child(cell.vector);
  std::vector<Item> items;
  items.reserve(range.length);
  for (idx_t i = 0; i < range.length; ++i) {
    items.push_back(read(vector, type, range.offset + i, list));
  }
  return items;
}

}  // namespace

Result::Impl::Impl(duck::Answer& answer) {
  for (idx_t i = 0; i < duckdb_column_count(answer.address()); ++i) {
    duck::Type type(duckdb_column_logical_type(answer.address(), i));
    const duckdb_type id = duckdb_get_type_id(type.get());
    columns.push_back({duckdb_column_name(answer.address(), i), std::move(type), id});
  }
}

void Result::Impl::add(duck::Chunk chunk) {
  starts.push_back(starts.back() + duckdb_data_chunk_get_size(chunk.get()));
  chunks.push_back(std::move(chunk));
}

Result::Impl::Cell Result::Impl::cell(std::size_t row, std::size_t column) const {
  DWELL_CHECK(row < starts.back() && column < columns.size());
  const auto start = std::upper_bound(starts.begin(), starts.end(), row) - 1;
  return {duckdb_data_chunk_get_vector(chunks[start - starts.begin()].get(), column), row - *start};
}

Result::Result(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Result::Result(Result&& other) noexcept = default;
Result& Result::operator=(Result&& other) noexcept = default;
Result::~Result() = default;

std::size_t Result::rows() const { return impl_->starts.back(); }
std::size_t Result::columns() const { return impl_->columns.size(); }

const std::string& Result::column_name(std::size_t column) const {
  return impl_->columns.at(column).name;
}

bool Result::is_null(std::size_t row, std::size_t column) const {
  const Impl::Cell cell = impl_->cell(row, column);
  return duck::is_null(cell.vector, cell.row);
}

std::int64_t Result::integer(std::size_t row, std::size_t column) const {
  const Impl::Cell cell = impl_->cell(row, column);
  return integer_at(cell.vector, impl_->columns[column].type_id, cell.row, impl_->columns[column]);
}

double Result::real(std::size_t row, std::size_t column) const {
  const Impl::Cell cell = impl_->cell(row, column);
  if (duck::is_null(cell.vector, cell.row)) return 0;
  switch (impl_->columns[column].type_id) {
    case DUCKDB_TYPE_DOUBLE: return element<double>(cell.vector, cell.row);
    case DUCKDB_TYPE_FLOAT: return element<float>(cell.vector, cell.row);
    default: break;
  }
  const Value number = value(row, column);
  if (number.kind != Value::Kind::number) unsuitable(impl_->columns[column], "numbers");
  double result = 0;
  std::from_chars(number.text.data(), number.text.data() + number.text.size(), result);
  return result;
}

bool Result::boolean(std::size_t row, std::size_t column) const {
  const Impl::Cell cell = impl_->cell(row, column);
  if (duck::is_null(cell.vector, cell.row)) return false;
  if (impl_->columns[column].type_id != DUCKDB_TYPE_BOOLEAN) {
    unsuitable(impl_->columns[column], "booleans");
  }
  return element<std::uint8_t>(cell.vector, cell.row) != 0;
}

std::string_view Result::text(std::size_t row, std::size_t column) const {
  const Impl::Cell cell = impl_->cell(row, column);
  return text_at(cell.vector, impl_->columns[column].type_id, cell.row, impl_->columns[column]);
}

std::vector<std::string_view> Result::texts(std::size_t row, std::size_t column) const {
  return items_of(*impl_, row, column, text_at);
}

std::vector<std::int64_t> Result::integers(std::size_t row, std::size_t column) const {
  return items_of(*impl_, row, column, integer_at);
}

Value Result::value(std::size_t row, std::size_t column) const {
  const Impl::Cell cell = impl_->cell(row, column);
  return value_at(cell.vector, impl_->columns[column].type.get(), cell.row);
}

}  // namespace dwell
