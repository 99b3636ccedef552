"""From a dataset's files to batches: clip records, protocols, caches and transforms."""
