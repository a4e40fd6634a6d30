"""What the tests, the benchmarks and the tools share. None of it is installed."""
