"""What in a results folder is up to date, and the removal of what is not."""
