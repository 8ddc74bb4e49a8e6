"""The estimators' compiled inner loops."""
