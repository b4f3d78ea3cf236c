dwell_library(agent USES base binary http ingest model os record upload Threads::Threads)
