SPLIT = Stage(plan, "split", "asrkit.pipeline.stages.train.split", folder="{model}")


rule split:
    """More Gaussians for the states that have the frames for them (HHEd MU)."""
    input:
        system=SPLIT.input("system"),
    output:
        system=results("{model}/system.npz"),
        hmmdefs=results("{model}/hmmdefs"),
        hmmlist=results("{model}/hmmlist"),
        record=results("{model}/pass.json"),
    log:
        results("logs/{model}/split.json"),
    wildcard_constraints:
        **SPLIT.wildcards,
    group:
        plan.group("training")
    localrule: True
    params:
        terms=SPLIT.terms,
    run:
        SPLIT.run(wildcards, input, output, log, threads)
