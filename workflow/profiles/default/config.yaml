# Starting a process costs more than most stages do, so jobs run as threads of one process.
force-use-threads: true
scheduler: greedy
# Receipts judge what is up to date, so Snakemake need not hash each input for each output.
max-checksum-file-size: 0
