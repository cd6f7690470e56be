BOUNDARIES = Stage(
    plan, "boundaries", "asrkit.pipeline.stages.train.boundaries", folder="{trial}boundaries"
)


rule boundaries:
    """A small model that places boundaries between frames, and as the user's marks do."""
    input:
        system=BOUNDARIES.input("system"),
        labels=BOUNDARIES.input("labels"),
        marks=BOUNDARIES.input("marks"),
        features=BOUNDARIES.input("features"),
        values=BOUNDARIES.input("values"),
    output:
        model=results("{trial}boundaries/boundaries.npz"),
        record=results("{trial}boundaries/boundaries.json"),
    log:
        results("logs/{trial}boundaries/boundaries.json"),
    wildcard_constraints:
        **BOUNDARIES.wildcards,
    threads: BOUNDARIES.threads
    resources:
        mem_mb=BOUNDARIES.mem_mb,
        runtime=BOUNDARIES.runtime,
    params:
        terms=BOUNDARIES.terms,
    run:
        BOUNDARIES.run(wildcards, input, output, log, threads)
