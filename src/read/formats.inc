// One line for each format: DWELL_FORMAT(NAME). `Format NAME_format()` is in the subfolder NAME.
DWELL_FORMAT(bpftrace)
DWELL_FORMAT(bcc)
DWELL_FORMAT(folded)
DWELL_FORMAT(ctf)
DWELL_FORMAT(ftrace)
DWELL_FORMAT(perf_script)
DWELL_FORMAT(perf_data)
DWELL_FORMAT(pprof)
