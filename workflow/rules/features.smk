FEATURES = Stage(
    plan, "features", "asrkit.pipeline.stages.data.features", folder="{trial}features/{shard}"
)


rule features:
    """Features of one shard of the audio (HCopy)."""
    input:
        audio=FEATURES.input("audio"),
    output:
        index=results("{trial}features/{shard}/index.json"),
        values=results("{trial}features/{shard}/values.f32"),
    log:
        results("logs/{trial}features/{shard}/features.json"),
    wildcard_constraints:
        **FEATURES.wildcards,
    group:
        plan.group("training")
    threads: FEATURES.threads
    resources:
        mem_mb=FEATURES.mem_mb,
        runtime=FEATURES.runtime,
    params:
        terms=FEATURES.terms,
    run:
        FEATURES.run(wildcards, input, output, log, threads)
