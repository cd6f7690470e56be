rule features:
    """Features of one shard of the audio (HCopy)."""
    input:
        unpack(plan.inputs("features")),
    output:
        **plan.outputs("features"),
    log:
        plan.log("features"),
    group:
        plan.group("training")
    threads: plan.threads("features")
    resources:
        **plan.resources("features"),
    params:
        settings=plan.settings("features"),
    run:
        plan.run("features", wildcards, input, threads)
