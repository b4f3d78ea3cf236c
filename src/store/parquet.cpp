#include "store/parquet.h"

#include "base/text.h"

namespace dwell {
namespace {

struct Relay {
  duck::Answer answer;
  duck::Chunk chunk;  // The writer refers to its vectors until it asks for the next.
};

void describe_columns(duckdb_bind_info info) {
  duckdb_result* answer = static_cast<Relay*>(duckdb_bind_get_extra_info(info))->answer.address();
  for (idx_t i = 0; i < duckdb_column_count(answer); ++i) {
    const duck::Type type(duckdb_column_logical_type(answer, i));
    duckdb_bind_add_result_column(info, duckdb_column_name(answer, i), type.get());
  }
}

void pass_chunk(duckdb_function_info info, duckdb_data_chunk output) {
  Relay& relay = *static_cast<Relay*>(duckdb_function_get_extra_info(info));
  relay.chunk = duck::Chunk(duckdb_fetch_chunk(relay.answer.get()));
  if (relay.chunk.get() == nullptr) return duckdb_data_chunk_set_size(output, 0);
  for (idx_t i = 0; i < duckdb_data_chunk_get_column_count(output); ++i) {
    duckdb_vector_reference_vector(duckdb_data_chunk_get_vector(output, i),
                                   duckdb_data_chunk_get_vector(relay.chunk.get(), i));
  }
  duckdb_data_chunk_set_size(output, duckdb_data_chunk_get_size(relay.chunk.get()));
}

// As the table function relayed().
void offer(Relay& relay, const Database& writer) {
  const duck::Handle<duckdb_table_function, duckdb_destroy_table_function> function(
      duckdb_create_table_function());
  duckdb_table_function_set_name(function.get(), "relayed");
  duckdb_table_function_set_extra_info(function.get(), &relay, nullptr);
  duckdb_table_function_set_bind(function.get(), describe_columns);
  duckdb_table_function_set_init(function.get(), [](duckdb_init_info /*info*/) {});
  duckdb_table_function_set_function(function.get(), pass_chunk);
  DWELL_CHECK(duckdb_register_table_function(writer.connection(), function.get()) == DuckDBSuccess);
}

}  // namespace

void copy_to_parquet(const Database& source, const std::string& select, const std::string& path) {
  duck::Handle<duckdb_prepared_statement, duckdb_destroy_prepare> statement;
  if (duckdb_prepare(source.connection(), valid_utf8(select).c_str(), statement.address()) !=
      DuckDBSuccess) {
    throw DatabaseError(duckdb_prepare_error(statement.get()));
  }
  Relay relay;
  if (duckdb_execute_prepared_streaming(statement.get(), relay.answer.address()) != DuckDBSuccess) {
    throw DatabaseError(duckdb_result_error(relay.answer.address()));
  }
  const Database writer(Database::Settings{{"threads", "1"}});
  offer(relay, writer);
  try {
    // A row group is held in memory with its stacks spelt out, so it is kept small.
    writer.query(
        "COPY (FROM relayed()) TO $1 "
        "(FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE 32768, USE_TMP_FILE false)",
        {path});
  } catch (const DatabaseError& error) {
    throw Error(std::string("cannot write Parquet: ") + error.what(),
                "make room in the temporary folder, or name another in TMPDIR");
  }
  if (const char* error = duckdb_result_error(relay.answer.address())) throw DatabaseError(error);
}

}  // namespace dwell
