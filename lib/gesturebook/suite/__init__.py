"""What surrounds the notebooks: presets, reports and headless runs."""
