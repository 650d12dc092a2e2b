"""Measures the service and its peers on seeded inputs. See docs/performance.md."""
