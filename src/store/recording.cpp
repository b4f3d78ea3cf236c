#include "store/recording.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <atomic>
#include <cerrno>
#include <set>

#include "base/fd.h"
#include "base/messages.h"
#include "base/text.h"
#include "store/database.h"
#include "store/file_checks.h"
#include "store/flaws.h"
#include "store/on_demand.h"
#include "store/open_waits.h"
#include "store/parquet.h"
#include "store/schema.h"

namespace dwell {
namespace {

constexpr const char* kRecordOne = "dwell record -- COMMAND";
constexpr const char* kCopyAgain = "copy it again from where it was recorded, or record anew";

Error not_a_recording(const std::string& path, const std::string& reason) {
  return Error(path + " is not a dwell recording" + (reason.empty() ? "" : ": " + reason),
               "name a file that `dwell record` wrote");
}

Fd open_checked(const std::string& path) {
  Fd file = open_regular_file(path);
  if (!file) {
    const int error = errno;
    if (error == EISDIR) throw not_a_recording(path, "it is a folder");
    if (error == EINVAL) throw not_a_recording(path, "it is a pipe or a device, not a file");
    throw Error("cannot read " + path + ": " + errno_text(error),
                error == EACCES
                    ? "sudo chown $USER " + path
                    : "check the path, or make a recording: " + std::string(kRecordOne));
  }
  if (const auto writer = writer_of(file.get())) {
    throw Error(fmt::format("cannot read {}: {} is still recording to it", path, *writer),
                "wait for that recording to end, or stop it with Ctrl-C");
  }
  return file;
}

std::uint64_t size_of(const Fd& file) {
  struct stat status {};
  DWELL_CHECK(fstat(file.get(), &status) == 0);
  return status.st_size;
}

// A thread of DuckDB's that has no task spins until the others have done theirs. A small file has
// too few rows to share out, so more threads would only burn CPU.
Database::Settings settings_for(std::uint64_t file_size) {
  constexpr std::uint64_t kLargestSmallFile = 2'000'000;
  return file_size <= kLargestSmallFile ? Database::Settings{{"threads", "1"}}
                                        : Database::Settings{};
}

}  // namespace

struct Recording::Impl {
  explicit Impl(const std::string& given)
      : path(given),
        file(std::make_shared<const Fd>(open_checked(given))),
        size(size_of(*file)),
        database(settings_for(size)) {
    if (!has_duckdb_magic(file->get())) throw not_a_recording(path, size == 0 ? "it is empty" : "");
  }

  Impl(Database::Sibling sibling, const Impl& other)
      : path(other.path), file(other.file), size(other.size), database(sibling, other.database) {}

  ~Impl() {
    if (schema.empty()) return;
    try {
      database.query("DROP SCHEMA " + schema + " CASCADE");
    } catch (const DatabaseError&) {
      // An interrupt came just now. The memory is freed with the last sibling.
    }
  }

  // What the caller creates goes into a schema that is searched first, and so hides the recording's
  // names from its own queries alone. The recording's views go on seeing each other.
  void make_own_schema() {
    static std::atomic<std::uint64_t> schemas = 0;
    const std::string name = fmt::format("own_{}", ++schemas);
    database.query(fmt::format("CREATE SCHEMA {0}; SET search_path = '{0},main'", name));
    schema = name;
  }

  // Through the descriptor, DuckDB reads the file that was checked, interprets nothing in its name,
  // and finds no log beside it to replay.
  void attach() const {
    database.query(fmt::format(
        "ATTACH '/proc/self/fd/{}' AS recording (TYPE duckdb, READ_ONLY);"
        // DuckDB would run an ASOF join as a nested loop whenever it underestimates one side.
        "SET asof_loop_join_threshold = 0;"
        "SET enable_external_access = false;"
        "SET disabled_filesystems = 'LocalFileSystem';"
        "SET lock_configuration = true",
        file->get()));
  }

  std::set<std::string, std::less<>> base_tables() const {
    const Result rows = database.query(
        "SELECT table_name FROM duckdb_tables() "
        "WHERE database_name = 'recording' AND schema_name = 'main'");
    std::set<std::string, std::less<>> names;
    for (std::size_t row = 0; row < rows.rows(); ++row) names.emplace(rows.text(row, 0));
    return names;
  }

  // A column's default is also where a generated column keeps its expression.
  void refuse_stored_code() const {
    const Result code = database.query(
        "SELECT 'macro ' || function_name FROM duckdb_functions() "
        "WHERE database_name = 'recording' UNION ALL "
        "SELECT 'computed column ' || table_name || '.' || column_name FROM duckdb_columns() "
        "WHERE database_name = 'recording' AND column_default IS NOT NULL");
    if (code.rows() == 0) return;
    throw Error(fmt::format("refusing to read {}: it holds the {}, which dwell did not write", path,
                            code.text(0, 0)),
                "if it is your own, drop it with duckdb");
  }

  std::optional<std::string> meta(std::string_view key) const {
    const Result rows =
        database.query("SELECT value FROM recording.main.meta WHERE key = $1", {std::string(key)});
    if (rows.rows() == 0) return std::nullopt;
    return std::string(rows.text(0, 0));
  }

  void check_version() const {
    const auto version = parse_integer<long>(meta(kFormatVersionKey).value_or(""));
    if (!version || *version < 1) throw not_a_recording(path, "it has no format version");
    if (*version > kFormatVersion) {
      throw Error(fmt::format("{} has format version {}, and this dwell reads up to version {}",
                              path, *version, kFormatVersion),
                  "read it with a newer dwell");
    }
  }

  // The first recordings had no such column.
  bool lacks_labels(const std::string& table) const {
    if (table != "sample_rows") return false;
    const Result none = database.query("FROM recording.main.sample_rows LIMIT 0");
    return none.column_name(none.columns() - 1) == "path_id";
  }

  void open() const {
    attach();
    const auto tables = base_tables();
    if (!tables.contains("meta")) throw not_a_recording(path, "it is some other DuckDB database");
    refuse_stored_code();
    check_version();
    if (const auto flaw = flaw_in_meta(database)) throw flawed(*flaw);
    std::string script;
    for (const Definition& table : definitions_in(schema_sql())) {
      if (!tables.contains(table.name)) {
        throw damaged(fmt::format("it has no table {}", table.name));
      }
      script += fmt::format("CREATE VIEW {0} AS SELECT *{1} FROM recording.main.{0};", table.name,
                            lacks_labels(table.name) ? ", NULL::JSON AS labels" : "");
      // A cut file would fail only once a query came to the missing part.
      if (is_short()) script += fmt::format("SELECT max(hash(t)) FROM {} t;", table.name);
    }
    if (tables.contains(kOpenWaitsTable)) script += open_waits_views_sql();
    database.query(script + std::string(views_sql()));
  }

  bool is_short() const { return size < size_in_header(file->get()); }

  Error flawed(const std::string& detail) const {
    return Error(path + " is damaged: " + detail, kCopyAgain);
  }

  Error damaged(const std::string& detail) const {
    if (!is_short()) return flawed(detail);
    return Error(fmt::format("{} is cut short: it has {} bytes of at least {}", path, size,
                             size_in_header(file->get())),
                 kCopyAgain);
  }

  template <class Work>
  auto blaming_the_file(Work work) const {
    try {
      return work();
    } catch (const DatabaseError& error) {
      if (error.about_storage()) throw damaged(error.what());
      if (const auto flaw = flaw_behind(error, database)) throw damaged(*flaw);
      throw;
    }
  }

  std::string path;
  std::shared_ptr<const Fd> file;
  std::uint64_t size = 0;
  Database database;
  std::string schema;
  OnDemand on_demand;
};

Recording::Recording(const std::string& path) : impl_(std::make_unique<Impl>(path)) {
  try {
    impl_->open();
    impl_->make_own_schema();
  } catch (const DatabaseError& error) {
    throw impl_->damaged(error.what());
  }
  if (meta(std::string(kFinishedKey)) == "false") {
    warn(path + " was not finished, so its last second or two are missing");
  }
}

Recording::Recording(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Recording::Recording(Recording&& other) noexcept = default;
Recording::~Recording() = default;

Recording Recording::sibling() const {
  auto impl = std::make_unique<Impl>(Database::Sibling{}, *impl_);
  impl->make_own_schema();
  return Recording(std::move(impl));
}

const std::string& Recording::path() const { return impl_->path; }
void Recording::set_path(std::string path) { impl_->path = std::move(path); }
int Recording::descriptor() const { return impl_->file->get(); }

Result Recording::query(const std::string& sql, const std::vector<Parameter>& parameters) const {
  return impl_->blaming_the_file([&] {
    impl_->on_demand.create_named_in(sql, impl_->database);
    for (const Parameter& parameter : parameters) {
      // It may be a query, or the name of a view.
      const auto* text = std::get_if<std::string>(&parameter);
      if (text != nullptr) impl_->on_demand.create_named_in(*text, impl_->database);
    }
    return impl_->database.query(sql, parameters);
  });
}

void Recording::stream(const std::string& sql, ResultSink& sink) const {
  impl_->blaming_the_file([&] {
    impl_->on_demand.create_named_in(sql, impl_->database);
    impl_->database.stream(sql, sink);
  });
}

void Recording::define_on_demand(std::string_view sql) const { impl_->on_demand.add(sql); }

void Recording::define_all() const {
  impl_->blaming_the_file([&] { impl_->on_demand.create_all(impl_->database); });
}

void Recording::write_parquet(const std::string& sql, const std::string& to_path) const {
  impl_->blaming_the_file([&] {
    impl_->on_demand.create_named_in(sql, impl_->database);
    copy_to_parquet(impl_->database, sql, to_path);
  });
}

void Recording::interrupt() const { impl_->database.interrupt(); }

std::optional<std::string> Recording::meta(const std::string& key) const {
  return impl_->blaming_the_file([&] { return impl_->meta(key); });
}

}  // namespace dwell
