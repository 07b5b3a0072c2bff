"""What every adapter needs, written once. docs/architecture.md tells how to write an adapter."""
