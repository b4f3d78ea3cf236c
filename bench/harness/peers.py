"""How the benchmarks call dwell's peers."""

# With what it would otherwise do only for the whole machine, or for its cache, switched off.
PERF_RECORD = ["perf", "record", "--quiet", "--no-buildid-cache", "--no-bpf-event"]
PERF_AT_99_HZ = [*PERF_RECORD, "--event", "cpu-clock", "--freq", "99", "--call-graph", "dwarf"]
PERF_SCRIPT = ["sh", "-c", "exec perf script -i perf.data --no-inline >perf.txt"]
