#include "store/database.h"

#include "base/text.h"
#include "store/result_impl.h"

namespace dwell {
namespace {

using Prepared = duck::Handle<duckdb_prepared_statement, duckdb_destroy_prepare>;

std::string_view or_unknown(const char* text) { return text != nullptr ? text : "unknown error"; }

// After the first line come hints, and then an excerpt of the query.
std::string hint_in(std::string_view text) {
  if (text.starts_with("Permission Error")) {
    return "a query reaches no file; to save an answer, use --format csv >FILE";
  }
  const std::vector<std::string_view> lines = split(text, '\n');
  for (std::size_t i = 1; i < lines.size(); ++i) {
    for (const std::string_view lead : {"Did you mean ", "Candidate bindings: "}) {
      if (!lines[i].starts_with(lead)) continue;
      const std::string_view names = trim(lines[i].substr(lead.size()));
      return std::string(names.substr(0, names.find_last_not_of('?') + 1));
    }
  }
  return {};
}

duckdb_state bind(duckdb_prepared_statement statement, idx_t index, const Parameter& parameter) {
  if (const auto* integer = std::get_if<std::int64_t>(&parameter)) {
    return duckdb_bind_int64(statement, index, *integer);
  }
  if (const auto* real = std::get_if<double>(&parameter)) {
    return duckdb_bind_double(statement, index, *real);
  }
  const std::string text = valid_utf8(std::get<std::string>(parameter));
  return duckdb_bind_varchar_length(statement, index, text.data(), text.size());
}

void check(duckdb_state state, duck::Answer& answer) {
  if (state != DuckDBSuccess) throw DatabaseError(duckdb_result_error(answer.address()));
}

void check(duckdb_state state, const Prepared& statement) {
  if (state != DuckDBSuccess) throw DatabaseError(duckdb_prepare_error(statement.get()));
}

// DuckDB forgets an interrupt whenever it starts on a statement, so one that came just before has
// to be noticed here.
void execute_streaming(const Prepared& statement, duck::Answer& answer,
                       const std::atomic<bool>& interrupted) {
  duck::Handle<duckdb_pending_result, duckdb_destroy_pending> pending;
  if (duckdb_pending_prepared_streaming(statement.get(), pending.address()) != DuckDBSuccess) {
    throw DatabaseError(duckdb_pending_error(pending.get()));
  }
  if (interrupted) throw DatabaseError("interrupted");
  check(duckdb_execute_pending(pending.get(), answer.address()), answer);
}

// Returns false at the end of the answer.
bool fetch_into(Result::Impl& rows, duck::Answer& answer) {
  duck::Chunk chunk(duckdb_fetch_chunk(answer.get()));
  if (chunk.get() == nullptr) {
    if (const char* error = duckdb_result_error(answer.address())) throw DatabaseError(error);
    return false;
  }
  rows.add(std::move(chunk));
  return true;
}

}  // namespace

DatabaseError::DatabaseError(const char* text)
    : Error(std::string(split(or_unknown(text), '\n')[0]), hint_in(or_unknown(text))),
      about_storage_(or_unknown(text).starts_with("IO Error") ||
                     or_unknown(text).starts_with("Serialization Error")) {}

Database::Database(const Settings& settings) : database_(std::make_shared<Instance>()) {
  duck::Handle<duckdb_config, duckdb_destroy_config> config;
  DWELL_CHECK(duckdb_create_config(config.address()) == DuckDBSuccess);
  Settings all{{"autoinstall_known_extensions", "false"},
               {"autoload_known_extensions", "false"},
               {"temp_directory", ""}};
  all.insert(all.end(), settings.begin(), settings.end());
  for (const auto& [name, value] : all) {
    DWELL_CHECK(duckdb_set_config(config.get(), name, value) == DuckDBSuccess);
  }
  char* error = nullptr;
  if (duckdb_open_ext(nullptr, database_->address(), config.get(), &error) != DuckDBSuccess ||
      duckdb_connect(database_->get(), connection_.address()) != DuckDBSuccess) {
    throw Error("cannot start DuckDB: " + duck::owned_text(error));
  }
}

Database::Database(Sibling, const Database& other) : database_(other.database_) {
  DWELL_CHECK(duckdb_connect(database_->get(), connection_.address()) == DuckDBSuccess);
}

Result Database::query(const std::string& sql, const std::vector<Parameter>& parameters) const {
  duck::Answer answer;
  if (parameters.empty()) {
    check(duckdb_query(connection(), valid_utf8(sql).c_str(), answer.address()), answer);
  } else {
    Prepared statement;
    check(duckdb_prepare(connection(), valid_utf8(sql).c_str(), statement.address()), statement);
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      check(bind(statement.get(), i + 1, parameters[i]), statement);
    }
    check(duckdb_execute_prepared(statement.get(), answer.address()), answer);
  }
  auto rows = std::make_unique<Result::Impl>(answer);
  while (fetch_into(*rows, answer)) {
  }
  return Result(std::move(rows));
}

void Database::stream(const std::string& sql, ResultSink& sink) const {
  interrupted_ = false;
  duck::Handle<duckdb_extracted_statements, duckdb_destroy_extracted> statements;
  const idx_t count =
      duckdb_extract_statements(connection(), valid_utf8(sql).c_str(), statements.address());
  if (const char* error = duckdb_extract_statements_error(statements.get())) {
    throw DatabaseError(error);
  }
  for (idx_t i = 0; i < count; ++i) {
    Prepared statement;
    check(
        duckdb_prepare_extracted_statement(connection(), statements.get(), i, statement.address()),
        statement);
    duck::Answer answer;
    execute_streaming(statement, answer, interrupted_);
    if (duckdb_result_return_type(answer.get()) != DUCKDB_RESULT_TYPE_QUERY_RESULT) continue;
    bool more = true;
    for (bool first = true; more; first = false) {
      auto rows = std::make_unique<Result::Impl>(answer);
      more = fetch_into(*rows, answer);
      if (interrupted_) throw DatabaseError("interrupted");
      const Result piece(std::move(rows));
      if (first) sink.begin(piece);
      sink.add(piece);
    }
    sink.end();
  }
}

void Database::interrupt() const {
  interrupted_ = true;
  duckdb_interrupt(connection());
}

}  // namespace dwell
