"""A package, so that its tests share one browser, which closes before any other test runs."""
