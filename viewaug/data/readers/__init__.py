"""One module per dataset. Nothing else knows a dataset's layout."""
