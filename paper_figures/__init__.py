"""One producer for each figure and table, their style, and the reports."""
