"""The app's pages, each a Flask blueprint."""
