"""What the core and the backends ask of each other: aggregates, outputs, sources, progress and one version."""
