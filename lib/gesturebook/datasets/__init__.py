"""Files to clips, labels and subjects: one module a dataset, one line each in `catalog.SOURCES`."""
