"""Files to tables and back. Nothing here knows of networks.

`reading` takes a file through three stages:

1. `delimited_text` or `workbook` splits it into a `Grid` of text.
2. `find_table` finds the header, the rows and the columns in that grid. Of `new_rows` for a model, it keeps
   all that could be samples.
3. `columns` turns each column into numbers, dates, labels or ids.

Parquet and .mat files already have named columns, so they join at the third stage.
"""
