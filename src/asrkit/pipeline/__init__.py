"""From a config to the workflow's jobs. Only `stages` imports numba, so reruns start fast."""
