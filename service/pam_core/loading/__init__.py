"""Makes an upload into what an operation reads: exports converted, and several inputs merged."""
