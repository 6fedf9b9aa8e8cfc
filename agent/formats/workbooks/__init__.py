"""Files of several sheets or tables: workbooks, and the pages that programs pass off as workbooks."""
