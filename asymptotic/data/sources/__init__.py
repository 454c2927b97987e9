"""Text, workbooks, Parquet and data frames, each as one typed `Table`."""
