"""Testing: records a source, judges the recording against a golden, and reports the finding."""
