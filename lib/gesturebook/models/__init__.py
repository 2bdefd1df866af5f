"""Networks, their training loop, and scikit-learn estimators over lists of clips."""
