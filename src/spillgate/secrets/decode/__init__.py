"""What wraps a value: escapes, encodings and compression."""
