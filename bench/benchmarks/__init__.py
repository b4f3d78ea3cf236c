"""One module for each benchmark. bench/run finds them by itself."""
