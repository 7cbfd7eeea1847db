"""The science: plain typed functions over arrays and tables, with no Dagster in them."""
