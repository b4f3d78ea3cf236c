dwell_library(ingest USES base model os binary unwind symbolize store Threads::Threads)
