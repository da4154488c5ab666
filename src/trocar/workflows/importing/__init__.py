"""`import`, which begins in `import_labels`."""
