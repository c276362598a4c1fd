"""The passes of a fit, the driver that runs them, and the structures that their counts select."""
