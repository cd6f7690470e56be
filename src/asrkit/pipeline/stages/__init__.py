"""A module for each rule of the workflow, whose `run(call)` takes paths and settings.

`run` returns a line for the user. A stage that reads the features also has a `chunk_accumulator`:
see `gathering`.
"""
