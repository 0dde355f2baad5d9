"""Games and policies as CSV, TSV and xlsx tables."""
