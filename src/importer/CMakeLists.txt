dwell_library(importer USES base read ingest store)
