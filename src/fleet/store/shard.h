// A database that holds all the data of some hosts. Everything above this is the same for DuckDB,
// which is a store of one shard, and for ClickHouse.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "fleet/store/rows.h"
#include "fleet/store/tables.h"
#include "http/client.h"

namespace dwell::fleet {

// Sums over a fleet pass 63 bits of nanoseconds within a day.
using Weight = __int128;

// The cells of one row of an answer, taken from left to right. NULL reads as 0.
class AnswerRow {
 public:
  virtual ~AnswerRow() = default;
  virtual std::int64_t integer() = 0;
  virtual double real() = 0;
  virtual std::string text() = 0;

  Hash hash() { return Hash{integer()}; }
  // The two cells of Dialect::exact_sum.
  Weight weight();
};

// Where the two differ.
struct Dialect {
  // Of the column {0}: the low 64 bits of its sum, and its sum as a floating-point number.
  std::string_view exact_sum;
  std::string_view left_join;
  std::string_view now;  // In nanoseconds since 1970.
  // Then insert() is all or nothing, and only one process calls it.
  bool transactional = false;
  Nanos between_inserts = 0;  // The least that suits it.
};

// Any thread may call. Every call throws Error if it fails, and gives no part of an answer.
class Shard {
 public:
  virtual ~Shard() = default;

  virtual const std::string& name() const = 0;
  virtual const Dialect& dialect() const = 0;

  // False where not even an empty database was ever made.
  virtual bool exists() = 0;
  // Those that are missing.
  virtual void create(std::span<const TableDefinition> tables) = 0;

  // `visit` may be empty.
  virtual void query(const std::string& sql, const std::function<void(AnswerRow&)>& visit) = 0;
  // In the order of for_each_table(), and durably.
  virtual void insert(std::span<const UploadRows* const> uploads) = 0;
  // `batch` is a multiple of the table's hours.
  virtual void remove_before(const TableDefinition& table, std::int64_t batch) = 0;
};

// Past `log_bytes`, its log is moved into the file. That rewrites the end of each table.
std::unique_ptr<Shard> open_duckdb_shard(const std::string& folder,
                                         std::int64_t log_bytes = 128'000'000);
// The URL's path is the database, by default `dwell`. It does not connect yet.
std::unique_ptr<Shard> open_clickhouse_shard(Url url, const std::string& authorities);

}  // namespace dwell::fleet
