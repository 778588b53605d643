"""AMD's profilers: rocprofv3 and its rocpd database, rocprof v1 and rocprof-compute."""
