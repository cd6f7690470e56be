"""The recipes, which plan the jobs of a run, and the steps that they are written in."""
