"""BERT and its relatives, as token classifiers for punctuation."""
