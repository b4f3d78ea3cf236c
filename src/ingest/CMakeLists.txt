dwell_library(ingest USES base model os binary unwind symbolize store PkgConfig::libxxhash
                         Threads::Threads tsl::robin_map)
# A trigger tells waits for work by the same views as `report`.
dwell_embed(ingest frame_kinds_sql ../analysis/10_frame_kinds.sql)
dwell_embed(ingest wait_kinds_sql ../analysis/20_wait_kinds.sql)
