TEACH = Stage(plan, "teach", "asrkit.pipeline.stages.train.teach", folder="{model}")


rule teach:
    """With `from`: a finished acoustic model, adapted to the takes and taught their new words."""
    input:
        system=TEACH.input("system"),
        labels=TEACH.input("labels"),
        features=TEACH.input("features"),
        values=TEACH.input("values"),
        encoded=TEACH.input("encoded"),
    output:
        system=results("{model}/system.npz"),
        hmmdefs=results("{model}/hmmdefs"),
        hmmlist=results("{model}/hmmlist"),
        record=results("{model}/pass.json"),
    log:
        results("logs/{model}/teach.json"),
    wildcard_constraints:
        **TEACH.wildcards,
    group:
        plan.group("training")
    threads: TEACH.threads
    resources:
        mem_mb=TEACH.mem_mb,
        runtime=TEACH.runtime,
    params:
        terms=TEACH.terms,
    run:
        TEACH.run(wildcards, input, output, log, threads)
