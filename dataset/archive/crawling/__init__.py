"""The statements of crawls and of `status`."""
