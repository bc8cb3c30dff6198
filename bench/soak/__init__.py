"""`bench/run soak`: one server with all features on, offered twice what it can do. See docs/benchmarks.md."""
