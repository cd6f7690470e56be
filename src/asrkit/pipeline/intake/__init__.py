"""Reading, checking and splitting all that the user gives to a run."""
