#include "store/value.h"

#include <fmt/core.h>
#include <strings.h>

#include "base/error.h"
#include "base/text.h"
#include "store/result_impl.h"

namespace dwell {
namespace {

using duck::element;
using Kind = Value::Kind;

// Has DuckDB spell a value whose text is not trivial.
Value spelled(Kind kind, duckdb_value raw) {
  const duck::Handle<duckdb_value, duckdb_destroy_value> value(raw);
  return {kind, duck::owned_text(duckdb_get_varchar(raw))};
}

template <class Raw>
Value spelled(Kind kind, duckdb_value (*create)(Raw), duckdb_vector vector, idx_t row) {
  return spelled(kind, create(element<Raw>(vector, row)));
}

template <class Integer>
Value integer(duckdb_vector vector, idx_t row) {
  return {Kind::number, std::to_string(element<Integer>(vector, row))};
}

template <class Real>
Value real(duckdb_vector vector, idx_t row) {
  std::string text = fmt::format("{}", element<Real>(vector, row));
  if (text.find_first_of(".en") == std::string::npos) text += ".0";
  return {Kind::number, text};
}

Value decimal(duckdb_vector vector, duckdb_logical_type type, idx_t row) {
  const auto widened = [](std::int64_t n) {
    return duckdb_hugeint{static_cast<std::uint64_t>(n), n < 0 ? -1 : 0};
  };
  duckdb_decimal number{duckdb_decimal_width(type), duckdb_decimal_scale(type), {}};
  switch (duckdb_decimal_internal_type(type)) {
    case DUCKDB_TYPE_SMALLINT: number.value = widened(element<std::int16_t>(vector, row)); break;
    case DUCKDB_TYPE_INTEGER: number.value = widened(element<std::int32_t>(vector, row)); break;
    case DUCKDB_TYPE_BIGINT: number.value = widened(element<std::int64_t>(vector, row)); break;
    default: number.value = element<duckdb_hugeint>(vector, row);
  }
  Value value = spelled(Kind::number, duckdb_create_decimal(number));
  // Where all digits follow the point DuckDB writes ".5", which is no number in JSON.
  const std::size_t first = value.text.starts_with('-') ? 1 : 0;
  if (value.text[first] == '.') value.text.insert(first, "0");
  return value;
}

Value enumerator(duckdb_vector vector, duckdb_logical_type type, idx_t row) {
  const duckdb_type stored = duckdb_enum_internal_type(type);
  const idx_t index = stored == DUCKDB_TYPE_UTINYINT    ? element<std::uint8_t>(vector, row)
                      : stored == DUCKDB_TYPE_USMALLINT ? element<std::uint16_t>(vector, row)
                                                        : element<std::uint32_t>(vector, row);
  return {Kind::text, duck::owned_text(duckdb_enum_dictionary_value(type, index))};
}

// Stored with its top bit flipped, so that it sorts as a signed number.
Value uuid(duckdb_vector vector, idx_t row) {
  const auto stored = element<duckdb_uhugeint>(vector, row);
  return spelled(Kind::text, duckdb_create_uuid({stored.lower, stored.upper ^ (1ULL << 63)}));
}

Value bytes(duckdb_type id, std::string stored) {
  auto* data = reinterpret_cast<std::uint8_t*>(stored.data());
  if (id == DUCKDB_TYPE_BLOB) return spelled(Kind::text, duckdb_create_blob(data, stored.size()));
  if (id == DUCKDB_TYPE_BIT) return spelled(Kind::text, duckdb_create_bit({data, stored.size()}));
  // A BIGNUM: three bytes of sign and length, then the magnitude, inverted if it is negative.
  constexpr std::size_t kHeader = 3;
  if (stored.size() <= kHeader) return {Kind::number, "0"};
  const bool negative = (data[0] & 0x80) == 0;
  for (char& byte : stored) byte = negative ? static_cast<char>(~byte) : byte;
  return spelled(Kind::number,
                 duckdb_create_bignum({data + kHeader, stored.size() - kHeader, negative}));
}

Value list(duckdb_vector items, const duck::Type& item_type, duckdb_list_entry range) {
  Value value{Kind::list};
  for (idx_t i = 0; i < range.length; ++i) {
    value.items.push_back(value_at(items, item_type.get(), range.offset + i));
  }
  return value;
}

Value record(duckdb_vector vector, duckdb_logical_type type, idx_t row) {
  Value value{Kind::record};
  for (idx_t i = 0; i < duckdb_struct_type_child_count(type); ++i) {
    const duck::Type field(duckdb_struct_type_child_type(type, i));
    value.keys.push_back(duck::owned_text(duckdb_struct_type_child_name(type, i)));
    value.items.push_back(value_at(duckdb_struct_vector_get_child(vector, i), field.get(), row));
  }
  return value;
}

// Stored as a list of (key, value) structs.
Value map(duckdb_vector vector, idx_t row) {
  duckdb_vector entries = duckdb_list_vector_get_child(vector);
  Value pairs = list(entries, duck::Type(duckdb_vector_get_column_type(entries)),
                     element<duckdb_list_entry>(vector, row));
  Value value{Kind::map};
  for (Value& pair : pairs.items) {
    value.keys.push_back(to_text(pair.items.at(0)));
    value.items.push_back(std::move(pair.items.at(1)));
  }
  return value;
}

// Stored as a struct of the tag and each member.
Value member(duckdb_vector vector, duckdb_logical_type type, idx_t row) {
  const idx_t tag = element<std::uint8_t>(duckdb_struct_vector_get_child(vector, 0), row);
  const duck::Type chosen(duckdb_union_type_member_type(type, tag));
  return value_at(duckdb_struct_vector_get_child(vector, tag + 1), chosen.get(), row);
}

Value calendar(duckdb_type id, duckdb_vector vector, idx_t row) {
  const auto with = [&](auto create) { return spelled(Kind::text, create, vector, row); };
  switch (id) {
    case DUCKDB_TYPE_DATE: return with(duckdb_create_date);
    case DUCKDB_TYPE_TIME: return with(duckdb_create_time);
    case DUCKDB_TYPE_TIME_TZ: return with(duckdb_create_time_tz_value);
    case DUCKDB_TYPE_TIMESTAMP: return with(duckdb_create_timestamp);
    case DUCKDB_TYPE_TIMESTAMP_S: return with(duckdb_create_timestamp_s);
    case DUCKDB_TYPE_TIMESTAMP_MS: return with(duckdb_create_timestamp_ms);
    case DUCKDB_TYPE_TIMESTAMP_NS: return with(duckdb_create_timestamp_ns);
    case DUCKDB_TYPE_TIMESTAMP_TZ: return with(duckdb_create_timestamp_tz);
    case DUCKDB_TYPE_INTERVAL: return with(duckdb_create_interval);
    default: throw Error("a column has a type that dwell cannot print", "cast it: COLUMN::VARCHAR");
  }
}

std::string in_quotes(std::string_view text) {
  std::string result = "'";
  for (const char letter : text) {
    if (letter == '\'' || letter == '\\') result += '\\';
    result += letter;
  }
  return result + "'";
}

// Text within a list or a map has quotes wherever it could be misread without them.
std::string delimited(const std::string& text) {
  const bool plain = !text.empty() && trim(text).size() == text.size() &&
                     strcasecmp(text.c_str(), "null") != 0 &&
                     text.find_first_of("\"'(),:=[]{}") == std::string::npos;
  return plain ? text : in_quotes(text);
}

}  // namespace

Value value_at(duckdb_vector vector, duckdb_logical_type type, idx_t row) {
  if (duck::is_null(vector, row)) return {};
  switch (const duckdb_type id = duckdb_get_type_id(type)) {
    case DUCKDB_TYPE_BOOLEAN: return {Kind::boolean, element<bool>(vector, row) ? "true" : "false"};
    case DUCKDB_TYPE_TINYINT: return integer<std::int8_t>(vector, row);
    case DUCKDB_TYPE_SMALLINT: return integer<std::int16_t>(vector, row);
    case DUCKDB_TYPE_INTEGER: return integer<std::int32_t>(vector, row);
    case DUCKDB_TYPE_BIGINT: return integer<std::int64_t>(vector, row);
    case DUCKDB_TYPE_UTINYINT: return integer<std::uint8_t>(vector, row);
    case DUCKDB_TYPE_USMALLINT: return integer<std::uint16_t>(vector, row);
    case DUCKDB_TYPE_UINTEGER: return integer<std::uint32_t>(vector, row);
    case DUCKDB_TYPE_UBIGINT: return integer<std::uint64_t>(vector, row);
    case DUCKDB_TYPE_HUGEINT: return spelled(Kind::number, duckdb_create_hugeint, vector, row);
    case DUCKDB_TYPE_UHUGEINT: return spelled(Kind::number, duckdb_create_uhugeint, vector, row);
    case DUCKDB_TYPE_FLOAT: return real<float>(vector, row);
    case DUCKDB_TYPE_DOUBLE: return real<double>(vector, row);
    case DUCKDB_TYPE_DECIMAL: return decimal(vector, type, row);
    case DUCKDB_TYPE_VARCHAR: {
      const bool json = duck::owned_text(duckdb_logical_type_get_alias(type)) == "JSON";
      return {json ? Kind::json : Kind::text, std::string(duck::text_at(vector, row))};
    }
    case DUCKDB_TYPE_BLOB:
    case DUCKDB_TYPE_BIT:
    case DUCKDB_TYPE_BIGNUM: return bytes(id, std::string(duck::text_at(vector, row)));
    case DUCKDB_TYPE_ENUM: return enumerator(vector, type, row);
    case DUCKDB_TYPE_UUID: return uuid(vector, row);
    case DUCKDB_TYPE_LIST:
      return list(duckdb_list_vector_get_child(vector),
                  duck::Type(duckdb_list_type_child_type(type)),
                  element<duckdb_list_entry>(vector, row));
    case DUCKDB_TYPE_ARRAY: {
      const idx_t size = duckdb_array_type_array_size(type);
      return list(duckdb_array_vector_get_child(vector),
                  duck::Type(duckdb_array_type_child_type(type)), {row * size, size});
    }
    case DUCKDB_TYPE_STRUCT: return record(vector, type, row);
    case DUCKDB_TYPE_MAP: return map(vector, row);
    case DUCKDB_TYPE_UNION: return member(vector, type, row);
    default: return calendar(id, vector, row);
  }
}

std::string to_text(const Value& value) {
  if (value.kind == Kind::null) return "NULL";
  if (value.kind < Kind::list) return value.text;
  const bool tuple = is_tuple(value);
  const std::string_view brackets = value.kind == Kind::list ? "[]" : tuple ? "()" : "{}";
  std::string text(1, brackets[0]);
  for (std::size_t i = 0; i < value.items.size(); ++i) {
    const Value& item = value.items[i];
    if (i != 0) text += ", ";
    if (value.kind == Kind::map) text += delimited(value.keys[i]) + "=";
    if (value.kind == Kind::record && !tuple) text += in_quotes(value.keys[i]) + ": ";
    text += item.kind == Kind::text ? delimited(item.text) : to_text(item);
  }
  return text + brackets[1];
}

}  // namespace dwell
