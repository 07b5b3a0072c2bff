"""The gate at the model's API, which every agent must cross, on any framework or none."""
