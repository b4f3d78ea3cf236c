#include "store/result.h"

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/text.h"
#include "store/result_impl.h"

namespace dwell {
namespace {

using Column = Result::Impl::Column;
using Vector = Result::Impl::Vector;

[[noreturn]] void unsuitable(const Column& column, const std::string& expected) {
  throw Error("the column '" + column.name + "' does not hold " + expected);
}

inline std::int64_t integer_at(const Vector& vector, duckdb_type type, idx_t row,
                               const Column& column) {
  if (vector.is_null(row)) return 0;
  switch (type) {
    case DUCKDB_TYPE_TINYINT: return vector.at<std::int8_t>(row);
    case DUCKDB_TYPE_SMALLINT: return vector.at<std::int16_t>(row);
    case DUCKDB_TYPE_INTEGER: return vector.at<std::int32_t>(row);
    case DUCKDB_TYPE_BIGINT: return vector.at<std::int64_t>(row);
    case DUCKDB_TYPE_UTINYINT: return vector.at<std::uint8_t>(row);
    case DUCKDB_TYPE_USMALLINT: return vector.at<std::uint16_t>(row);
    case DUCKDB_TYPE_UINTEGER: return vector.at<std::uint32_t>(row);
    // An address keeps its bits.
    case DUCKDB_TYPE_UBIGINT: return vector.at<std::int64_t>(row);
    case DUCKDB_TYPE_HUGEINT:
    case DUCKDB_TYPE_UHUGEINT: {
      const auto wide = vector.at<duckdb_hugeint>(row);
      const auto low = static_cast<std::int64_t>(wide.lower);
      if (wide.upper != (low < 0 ? -1 : 0)) unsuitable(column, "integers of 64 bits");
      return low;
    }
    default: unsuitable(column, "integers");
  }
}

std::string_view text_at(const Vector& vector, duckdb_type type, idx_t row, const Column& column) {
  if (vector.is_null(row)) return {};
  if (type != DUCKDB_TYPE_VARCHAR) unsuitable(column, "text");
  return duck::text_at(vector.handle, row);
}

template <class Item>
std::vector<Item> items_of(const Result::Impl& result, std::size_t row, std::size_t column,
                           Item (*read)(const Vector&, duckdb_type, idx_t, const Column&)) {
  const Result::Impl::Cell cell = result.cell(row, column);
  const Column& list = result.columns[column];
  if (cell.vector->is_null(cell.row)) return {};
  if (list.type_id != DUCKDB_TYPE_LIST) unsuitable(list, "lists");
  const duckdb_type type =
      duckdb_get_type_id(duck::Type(duckdb_list_type_child_type(list.type.get())).get());
  const auto range = cell.vector->at<duckdb_list_entry>(cell.row);
  const Vector vector(duckdb_list_vector_get_child(cell.vector->handle));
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

Result::Impl::Vector::Vector(duckdb_vector vector)
    : handle(vector),
      data(duckdb_vector_get_data(vector)),
      validity(duckdb_vector_get_validity(vector)) {}

void Result::Impl::add(duck::Chunk chunk) {
  for (idx_t i = 0; i < columns.size(); ++i) {
    vectors.emplace_back(duckdb_data_chunk_get_vector(chunk.get(), i));
  }
  starts.push_back(starts.back() + duckdb_data_chunk_get_size(chunk.get()));
  chunks.push_back(std::move(chunk));
}

inline Result::Impl::Cell Result::Impl::cell(std::size_t row, std::size_t column) const {
  DWELL_CHECK(row < starts.back() && column < columns.size());
  if (row < starts[1]) return {&vectors[column], row};  // Always so in a stream.
  const auto start = std::upper_bound(starts.begin(), starts.end(), row) - 1;
  return {&vectors[(start - starts.begin()) * columns.size() + column], row - *start};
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
  return cell.vector->is_null(cell.row);
}

std::int64_t Result::integer(std::size_t row, std::size_t column) const {
  const Impl::Cell cell = impl_->cell(row, column);
  return integer_at(*cell.vector, impl_->columns[column].type_id, cell.row, impl_->columns[column]);
}

double Result::real(std::size_t row, std::size_t column) const {
  const Impl::Cell cell = impl_->cell(row, column);
  if (cell.vector->is_null(cell.row)) return 0;
  switch (impl_->columns[column].type_id) {
    case DUCKDB_TYPE_DOUBLE: return cell.vector->at<double>(cell.row);
    case DUCKDB_TYPE_FLOAT: return cell.vector->at<float>(cell.row);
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
  if (cell.vector->is_null(cell.row)) return false;
  if (impl_->columns[column].type_id != DUCKDB_TYPE_BOOLEAN) {
    unsuitable(impl_->columns[column], "booleans");
  }
  return cell.vector->at<std::uint8_t>(cell.row) != 0;
}

std::string_view Result::text(std::size_t row, std::size_t column) const {
  const Impl::Cell cell = impl_->cell(row, column);
  return text_at(*cell.vector, impl_->columns[column].type_id, cell.row, impl_->columns[column]);
}

std::vector<std::string_view> Result::texts(std::size_t row, std::size_t column) const {
  return items_of(*impl_, row, column, text_at);
}

std::vector<std::int64_t> Result::integers(std::size_t row, std::size_t column) const {
  return items_of(*impl_, row, column, integer_at);
}

Value Result::value(std::size_t row, std::size_t column) const {
  const Impl::Cell cell = impl_->cell(row, column);
  return value_at(cell.vector->handle, impl_->columns[column].type.get(), cell.row);
}

}  // namespace dwell
