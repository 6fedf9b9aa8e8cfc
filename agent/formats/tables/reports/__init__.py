"""The rows of a report that are no records: totals, headings, footers and further tables."""
