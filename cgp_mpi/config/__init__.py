"""The YAML config: reading, validation and the settings that it may hold."""
