// The embedded store: one DuckDB file, whose log is flushed at each commit.
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <cerrno>

#include "base/fd.h"
#include "base/folder.h"
#include "fleet/store/shard.h"
#include "store/appender.h"

namespace dwell::fleet {
namespace {

constexpr Dialect kDuckDb{
    .exact_sum = "(sum({0}) & 18446744073709551615)::UBIGINT, sum({0})::DOUBLE",
    .left_join = "LEFT JOIN",
    .now = "epoch_ms(now()) * 1000000",
    .transactional = true,
    .between_inserts = 20 * kMillisecond};

class DuckRow final : public AnswerRow {
 public:
  DuckRow(const Result& rows, std::size_t row) : rows_(rows), row_(row) {}
  std::int64_t integer() override { return rows_.integer(row_, column_++); }
  double real() override { return rows_.real(row_, column_++); }
  std::string text() override { return std::string(rows_.text(row_, column_++)); }

 private:
  const Result& rows_;
  std::size_t row_;
  std::size_t column_ = 0;
};

class DuckShard final : public Shard {
 public:
  explicit DuckShard(const std::string& given)
      : folder_(make_private_folder(given, "--data")),
        name_(folder_ + "/fleet.duckdb"),
        lock_(open_for_reading(folder_)) {
    if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      throw Error("another server is using " + folder_,
                  "give each its own --data; only --clickhouse can be shared");
    }
    try {
      database_.query(fmt::format("SET temp_directory = '/proc/self/fd/{}/spill'", lock_.get()));
      // Through the descriptor, DuckDB reads nothing into the folder's name.
      database_.query(fmt::format(
          "ATTACH '/proc/self/fd/{}/fleet.duckdb' AS fleet (TYPE duckdb, STORAGE_VERSION 'v1.4.0')",
          lock_.get()));
    } catch (const DatabaseError& error) {
      throw Error(fmt::format("cannot open {}: {}", name_, error.what()),
                  "restore it with its .wal file from a backup, or give --data an empty folder");
    }
  }

  const std::string& name() const override { return name_; }
  const Dialect& dialect() const override { return kDuckDb; }
  bool exists() override { return true; }

  void create(std::span<const TableDefinition> tables) override {
    std::string sql = "BEGIN;";
    for (const TableDefinition& table : tables) {
      // A transaction leaves no receipt late, so none needs the time of its arrival.
      sql += fmt::format("CREATE TABLE IF NOT EXISTS {} ({}, {});", table.name, kFirstColumns,
                         table.columns);
    }
    query(sql + "COMMIT", {});
  }

  void query(const std::string& sql, const std::function<void(AnswerRow&)>& visit) override {
    const Connection connection(database_);
    const Result rows = connection.query(sql);
    for (std::size_t i = 0, count = visit ? rows.rows() : 0; i < count; ++i) {
      DuckRow row(rows, i);
      visit(row);
    }
  }

  void insert(std::span<const UploadRows* const> uploads) override {
    const Connection connection(database_);
    connection.query("BEGIN");
    for_each_table([&](const char* table, auto member) {
      std::optional<Appender> out;
      for (const UploadRows* upload : uploads) {
        for (const auto& row : upload->*member) {
          if (!out) out.emplace(connection, table);
          std::apply(
              [&](const auto&... cells) { out->row(upload->batch, upload->attempt, cells...); },
              row.cells());
        }
      }
      if (out) out->close();
    });
    connection.query("COMMIT");
  }

  void remove_before(const TableDefinition& table, std::int64_t batch) override {
    query(fmt::format("DELETE FROM {} WHERE batch < {}", table.name, batch), {});
  }

 private:
  struct Connection : Database {
    explicit Connection(const Database& other) : Database(Sibling{}, other) { query("USE fleet"); }
  };

  std::string folder_;
  std::string name_;
  Fd lock_;
  // A checkpoint holds up uploads, and rewrites the end of each table.
  Database database_{{{"checkpoint_threshold", "128MB"}}};
};

}  // namespace

std::unique_ptr<Shard> open_duckdb_shard(const std::string& folder) {
  return std::make_unique<DuckShard>(folder);
}

}  // namespace dwell::fleet
