"""Writes the made-up customers that the manual's examples read: `events/`, `holdout/` and `today/`.

Run it in an empty folder, and then paste the examples there.
"""

import numpy as np
import pandas as pd

MONTHS = {"events": [1, 2, 3, 4], "today": [4], "holdout": [4]}
N_ROWS = 400


def write_folders() -> None:
    """The older a customer is, the likelier to churn."""
    rng = np.random.default_rng(0)
    for folder, months in MONTHS.items():
        plans, ages = rng.choice(["free", "paid"], N_ROWS), rng.integers(18, 80, N_ROWS)
        rows = pd.DataFrame({"customer": range(N_ROWS), "plan": plans, "age": ages})
        rows = rows.assign(month=rng.choice(months, N_ROWS), churned=rng.random(N_ROWS) < ages / 100)
        rows.to_parquet(folder, partition_cols=["month"], existing_data_behavior="error")


if __name__ == "__main__":
    write_folders()
