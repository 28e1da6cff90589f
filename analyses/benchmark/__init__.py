"""earlytok beside numpy, Polars and DuckDB. docs/performance.md has the method and the results."""
