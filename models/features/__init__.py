"""From photos to the arrays that estimators take."""
