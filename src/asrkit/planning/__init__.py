"""From a config to the workflow's jobs. No module imports numba, so that reruns start fast."""
