# The library that lives in the profiled process. It links only libc.
