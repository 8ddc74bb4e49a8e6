"""What models are asked to do. Each task has its inputs, protocol and metrics."""
