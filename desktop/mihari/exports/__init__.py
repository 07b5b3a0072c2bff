"""What leaves Mihari as a file or a notice: masking it, and writing it safely."""
