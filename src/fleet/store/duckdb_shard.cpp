// The embedded store: one DuckDB file, whose log is flushed at each commit.
//
// A checkpoint that fails, as on a full disk, leaves DuckDB 1.4 running with tables that have lost
// their rows, and its next one makes that permanent. So DuckDB makes none by itself. They are made
// here while nothing else runs, and after a failure the database is read anew from its files.
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <atomic>
#include <cerrno>
#include <mutex>
#include <shared_mutex>

#include "base/fd.h"
#include "base/folder.h"
#include "base/messages.h"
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
  DuckShard(const std::string& given, std::int64_t log_bytes)
      : folder_(make_private_folder(given, "--data")),
        name_(folder_ + "/fleet.duckdb"),
        lock_(open_for_reading(folder_)),
        log_bytes_(log_bytes) {
    if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      throw Error("another server is using " + folder_,
                  "give each its own --data; only --clickhouse can be shared");
    }
    open();
  }

  ~DuckShard() override { checkpoint(); }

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
    with_connection([&](const Database& connection) {
      const Result rows = connection.query(sql);
      for (std::size_t i = 0, count = visit ? rows.rows() : 0; i < count; ++i) {
        DuckRow row(rows, i);
        visit(row);
      }
    });
    if (!visit) checkpoint_if_due();
  }

  void insert(std::span<const UploadRows* const> uploads) override {
    with_connection([&](const Database& connection) {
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
    });
    checkpoint_if_due();
  }

  void remove_before(const TableDefinition& table, std::int64_t batch) override {
    query(fmt::format("DELETE FROM {} WHERE batch < {}", table.name, batch), {});
  }

 private:
  void open() {
    auto database =
        std::make_unique<Database>(Database::Settings{{"checkpoint_threshold", "1000TB"}});
    try {
      database->query("PRAGMA disable_checkpoint_on_shutdown");
      database->query(fmt::format("SET temp_directory = '/proc/self/fd/{}/spill'", lock_.get()));
      // Through the descriptor, DuckDB reads nothing into the folder's name.
      database->query(fmt::format(
          "ATTACH '/proc/self/fd/{}/fleet.duckdb' AS fleet (TYPE duckdb, STORAGE_VERSION 'v1.4.0')",
          lock_.get()));
    } catch (const DatabaseError& error) {
      throw Error(fmt::format("cannot open {}: {}", name_, error.what()),
                  "restore it with its .wal file from a backup, or give --data an empty folder");
    }
    database_ = std::move(database);
  }

  void with_connection(const std::function<void(const Database&)>& work) {
    for (;;) {
      if (const std::shared_lock shared(using_); database_) {
        const Database connection(Database::Sibling{}, *database_);
        connection.query("USE fleet");
        return work(connection);
      }
      const std::lock_guard alone(using_);
      if (!database_) open();
    }
  }

  bool log_exceeds(std::int64_t bytes) const {
    struct stat log {};
    return fstatat(lock_.get(), "fleet.duckdb.wal", &log, 0) == 0 && log.st_size > bytes;
  }

  // It holds up uploads, so it waits for a moment without questions, unless none comes for long.
  void checkpoint_if_due() {
    if (!log_exceeds(log_bytes_) || monotonic_now() < next_try_) return;
    std::unique_lock alone(using_, std::try_to_lock);
    if (!alone && log_exceeds(2 * log_bytes_)) alone.lock();
    if (alone && monotonic_now() >= next_try_) checkpoint();
  }

  void checkpoint() {
    try {
      if (database_) database_->query("CHECKPOINT fleet");
    } catch (const DatabaseError& error) {
      database_.reset();
      next_try_ = monotonic_now() + 60 * kSecond;
      warn(fmt::format("cannot move the log into {}: {}", name_, error.what()),
           "make room on its disk; the .wal file has the rows, so keep it");
    }
  }

  std::string folder_;
  std::string name_;
  Fd lock_;
  std::int64_t log_bytes_;
  std::atomic<Nanos> next_try_ = 0;
  std::shared_mutex using_;
  std::unique_ptr<Database> database_;  // Null after a checkpoint has failed.
};

}  // namespace

std::unique_ptr<Shard> open_duckdb_shard(const std::string& folder, std::int64_t log_bytes) {
  return std::make_unique<DuckShard>(folder, log_bytes);
}

}  // namespace dwell::fleet
