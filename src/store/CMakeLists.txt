dwell_library(store USES model DuckDB::duckdb)
dwell_embed(store store_schema schema.sql)
dwell_embed(store store_views views.sql)
