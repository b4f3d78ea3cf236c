// The answer to a query, held in memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "store/value.h"

namespace dwell {

// A value for a query's $1, $2 and so on. Users' text goes into a query only this way.
using Parameter = std::variant<std::int64_t, double, std::string>;

class Result {
 public:
  struct Impl;
  explicit Result(std::unique_ptr<Impl> impl);
  Result(Result&& other) noexcept;
  Result& operator=(Result&& other) noexcept;
  ~Result();

  std::size_t rows() const;
  std::size_t columns() const;
  const std::string& column_name(std::size_t column) const;

  // NULL reads as 0, false or empty. A column of an unsuitable type throws Error.
  bool is_null(std::size_t row, std::size_t column) const;
  std::int64_t integer(std::size_t row, std::size_t column) const;  // Any integer type; sum() too.
  double real(std::size_t row, std::size_t column) const;           // Any numeric type.
  bool boolean(std::size_t row, std::size_t column) const;
  std::string_view text(std::size_t row, std::size_t column) const;
  std::vector<std::string_view> texts(std::size_t row, std::size_t column) const;
  std::vector<std::int64_t> integers(std::size_t row, std::size_t column) const;
  Value value(std::size_t row, std::size_t column) const;  // Any type.

 private:
  std::unique_ptr<Impl> impl_;
};

// Receives answers in pieces, as they are computed.
class ResultSink {
 public:
  virtual ~ResultSink() = default;
  virtual void begin(const Result& columns) = 0;
  virtual void add(const Result& rows) = 0;
  virtual void end() = 0;
};

}  // namespace dwell
