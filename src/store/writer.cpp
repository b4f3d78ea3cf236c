#include "store/writer.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <cerrno>
#include <csignal>
#include <map>
#include <system_error>

#include "store/appender.h"
#include "store/database.h"
#include "store/file_checks.h"
#include "store/output_file.h"
#include "store/schema.h"
#include "store/trace_writer.h"

namespace dwell {
namespace {

// A checkpoint rewrites each table's last row group, so this bounds the cost of a commit.
constexpr std::size_t kRowGroupSize = 16384;
// With DuckDB's default, four times this, the smallest recording would take 2.4 MB.
constexpr std::size_t kBlockSize = 65536;

// At the file size limit a write must fail rather than kill. Unlike SIG_IGN, a handler is not
// handed on to the command that is recorded.
void survive_file_size_limit() {
  struct sigaction action {};
  if (sigaction(SIGXFSZ, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) return;
  action.sa_handler = [](int) {};
  sigaction(SIGXFSZ, &action, nullptr);
}

// DuckDB keeps the blocks that it has written in memory, up to its limit. A standing limit will not
// do: a checkpoint that needs more, as one with long C++ names does, ends the database.
void drop_cached_blocks(const Database& database) {
  try {
    database.query("SET memory_limit = '16MB'; SET memory_limit = 'none'");
  } catch (const DatabaseError&) {
    // More than that is in use. What could be dropped has been, and the limit is as it was.
  }
}

// Updates in place: deleted rows would stay in the file. Of rows with one key, the last counts.
template <class Row, class Key, class Add>
void merge(const Database& database, const char* table, std::string_view rules,
           const std::vector<Row>& rows, Key Row::*key, Add add) {
  if (rows.empty()) return;
  std::map<Key, const Row*> latest;
  for (const Row& row : rows) latest[row.*key] = &row;
  Appender appender(database, table,
                    fmt::format("MERGE INTO {} USING appended_data ON {}", table, rules));
  for (const auto& entry : latest) add(appender, *entry.second);
  appender.close();
}

std::string upsert(std::string_view key) {
  return fmt::format("{} = col1 WHEN MATCHED THEN UPDATE WHEN NOT MATCHED THEN INSERT", key);
}

void write_meta(const Database& database, const std::vector<MetaRow>& rows) {
  merge(database, "meta", upsert("key"), rows, &MetaRow::key,
        [](Appender& out, const MetaRow& row) { out.row(row.key, row.value); });
}

void write_totals(const Database& database, const Batch& batch) {
  merge(database, "threads", upsert("thread_id"), batch.threads, &ThreadRow::id,
        [](Appender& out, const ThreadRow& row) {
          out.row(row.id, row.pid, row.tid, row.name, row.start_ts,
                  row.start_ts + row.times.total());
        });
  merge(database, "thread_time",
        "thread_id = col1 AND state = col3 WHEN MATCHED AND col4 = 0 THEN DELETE "
        "WHEN MATCHED THEN UPDATE SET tid = col2, ns = col4 "
        "WHEN NOT MATCHED AND col4 <> 0 THEN INSERT",
        batch.threads, &ThreadRow::id, [](Appender& out, const ThreadRow& row) {
          for (const State state : kStates) {
            out.row(row.id, row.tid, name_of(state), row.times[state]);
          }
        });
  merge(database, "losses", upsert("cause"), batch.losses, &Loss::cause,
        [](Appender& out, const Loss& row) { out.row(row.cause, row.count, row.remedy); });
}

void write_names(const Database& database, const Batch& batch) {
  append(database, "modules", batch.modules, [](Appender& out, const ModuleRow& row) {
    out.row(row.id, row.path, unless_empty(row.build_id));
  });
  append(database, "locations", batch.locations,
         [](Appender& out, const LocationRow& row) { out.row(row.id, row.module, row.address); });
  append(database, "frames", batch.locations, [](Appender& out, const LocationRow& row) {
    std::uint32_t depth = 0;
    for (const LocationRow::Frame& frame : row.frames) {
      out.row(row.id, depth++, frame.name, unless_empty(frame.file),
              frame.line != 0 ? std::optional(frame.line) : std::nullopt);
    }
  });
  append(database, "paths", batch.paths,
         [](Appender& out, const PathRow& row) { out.row(row.id, row.stack, row.locations); });
  append(database, "stacks", batch.stacks,
         [](Appender& out, const StackRow& row) { out.row(row.id, row.frames, row.complete); });
  append(database, "locks", batch.locks, [](Appender& out, const LockRow& row) {
    out.row(row.id, row.pid, row.address, row.shared, row.name, row.module, row.module_address);
  });
}

void write_time(const Database& database, const Batch& batch) {
  append(database, "sample_rows", batch.samples, [](Appender& out, const SampleRow& row) {
    out.row(row.ts, row.dur, row.thread, std::string_view("wall"), name_of(row.state), row.weight,
            row.path);
  });
  append(database, "wait_rows", batch.waits, [](Appender& out, const WaitRow& row) {
    const auto kind = row.waker_kind ? std::optional(name_of(*row.waker_kind)) : std::nullopt;
    out.row(row.ts, row.dur, row.weight, row.thread, name_of(row.state), row.runqueue_ns,
            row.throttled_ns, row.syscall, row.lock, row.path, kind, row.waker_thread,
            row.waker_path, row.ended);
  });
}

// DuckDB's message names the draft rather than the user's file, and ends in strerror()'s text.
Error write_failure(const std::string& path, const DatabaseError& error) {
  const std::string_view text = error.what();
  const auto says = [&](int number) {
    return text.find(std::generic_category().message(number)) != std::string_view::npos;
  };
  const std::string lead = "cannot write " + path + ": ";
  if (says(EFBIG)) return Error(lead + errno_text(EFBIG), "raise the limit with ulimit -f");
  for (const int number : {ENOSPC, EDQUOT}) {
    if (says(number)) return Error(lead + errno_text(number), "free space, or use another disk");
  }
  return Error(lead + error.what());
}

}  // namespace

void write_rows(const Database& database, const Batch& batch) {
  write_totals(database, batch);
  write_names(database, batch);
  write_time(database, batch);
  write_trace(database, batch.trace);
}

struct Writer::Impl {
  explicit Impl(const std::string& path) : file(path) {}

  // Every commit is a checkpoint, so DuckDB writes no log and the file is whole by itself.
  template <class Changes>
  void commit(Changes changes) {
    if (failure) throw Error(*failure);
    DWELL_CHECK(database.has_value());
    try {
      database->query("BEGIN");
      changes(*database);
      database->query("COMMIT");
    } catch (const DatabaseError& error) {
      failure = write_failure(file.path(), error);
      throw Error(*failure);
    }
  }

  OutputFile file;
  Fd bytes;  // Open for as long as the database, whose lock would go with any of the descriptors.
  std::optional<Database> database;
  std::optional<Error> failure;
};

Writer::Writer(const std::string& path) : impl_(std::make_unique<Impl>(path)) {
  survive_file_size_limit();
  impl_->database.emplace(Database::Settings{{"threads", "1"}, {"checkpoint_threshold", "0B"}});
  impl_->commit([&](const Database& database) {
    database.query(fmt::format(
        "ATTACH '{}' AS recording (BLOCK_SIZE {}, ROW_GROUP_SIZE {}, STORAGE_VERSION 'v1.4.0');"
        "USE recording; {} {} INSERT INTO meta VALUES ('{}', '{}'), ('{}', 'false')",
        impl_->file.draft_path(), kBlockSize, kRowGroupSize, schema_sql(), views_sql(),
        kFormatVersionKey, kFormatVersion, kFinishedKey));
  });
  impl_->bytes = Fd(open(impl_->file.draft_path().c_str(), O_RDWR | O_NOFOLLOW | O_CLOEXEC));
}

Writer::~Writer() = default;

void Writer::write(const Batch& batch) {
  std::vector<MetaRow> meta = batch.meta;
  std::erase_if(meta, [](const MetaRow& row) {
    return row.key == kFormatVersionKey || row.key == kFinishedKey;
  });
  impl_->commit([&](const Database& database) {
    write_meta(database, meta);
    write_rows(database, batch);
  });
  impl_->file.publish();
  drop_cached_blocks(*impl_->database);
}

void Writer::finish() {
  impl_->commit([](const Database& database) {
    write_meta(database, {{std::string(kFinishedKey), "true"}});
  });
  impl_->file.publish();
  impl_->database.reset();
  pad_to_size_in_header(impl_->bytes.get());
}

}  // namespace dwell
