"""A client of binary streams, written from docs/stream-format.md alone. It needs only the program zstd."""
