// An in-memory DuckDB database with one connection. It loads no extension and spills to no file.
#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"
#include "store/handles.h"
#include "store/result.h"

namespace dwell {

// DuckDB's message, with its hint as the remedy.
class DatabaseError : public Error {
 public:
  explicit DatabaseError(const char* text);
  // Whether the file is at fault, rather than the query.
  bool about_storage() const { return about_storage_; }

 private:
  bool about_storage_;
};

class Database {
 public:
  using Settings = std::vector<std::pair<const char*, const char*>>;
  explicit Database(const Settings& settings = {});
  // Another connection to the database of `other`, which lasts until its last one closes.
  struct Sibling {};
  Database(Sibling, const Database& other);

  // As Recording's. They throw DatabaseError.
  Result query(const std::string& sql, const std::vector<Parameter>& parameters = {}) const;
  void stream(const std::string& sql, ResultSink& sink) const;
  void interrupt() const;

  duckdb_connection connection() const { return connection_.get(); }

 private:
  using Instance = duck::Handle<duckdb_database, duckdb_close>;
  std::shared_ptr<Instance> database_;
  duck::Handle<duckdb_connection, duckdb_disconnect> connection_;
  mutable std::atomic<bool> interrupted_ = false;
};

}  // namespace dwell
