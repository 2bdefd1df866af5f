"""Arrays to arrays: batching, normalising and augmentation."""
