"""Views of verdicts and comparisons for people and for CI: an HTML page, JUnit XML, and GitHub's summary."""
