"""The classifiers' settings, each declared once. This imports nothing heavy, so that `--help` is quick."""
