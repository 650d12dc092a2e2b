"""Groups an upload's files into bundles, and decodes and writes PAM documents."""
