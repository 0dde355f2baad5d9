"""Games and policies as CSV, TSV and xlsx tables."""

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
