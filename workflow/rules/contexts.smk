CLONE = Stage(plan, "clone", "asrkit.pipeline.stages.train.clone", folder="{model}")


rule clone:
    """A model for each word-internal triphone (HHEd CL)."""
    input:
        system=CLONE.input("system"),
        labels=CLONE.input("labels"),
    output:
        system=results("{model}/system.npz"),
        hmmdefs=results("{model}/hmmdefs"),
        hmmlist=results("{model}/hmmlist"),
        record=results("{model}/pass.json"),
    log:
        results("logs/{model}/clone.json"),
    wildcard_constraints:
        **CLONE.wildcards,
    group:
        plan.group("training")
    localrule: True
    params:
        terms=CLONE.terms,
    run:
        CLONE.run(wildcards, input, output, log, threads)


TIE = Stage(plan, "tie", "asrkit.pipeline.stages.train.tie", folder="{model}")


rule tie:
    """States tied by decision trees, and models for unseen contexts (HHEd TB, AU)."""
    input:
        system=TIE.input("system"),
        monophones=TIE.input("monophones"),
        labels=TIE.input("labels"),
        features=TIE.input("features"),
        values=TIE.input("values"),
        parts=TIE.input("parts"),
    output:
        system=results("{model}/system.npz"),
        hmmdefs=results("{model}/hmmdefs"),
        hmmlist=results("{model}/hmmlist"),
        record=results("{model}/pass.json"),
    log:
        results("logs/{model}/tie.json"),
    wildcard_constraints:
        **TIE.wildcards,
    group:
        plan.group("training")
    localrule: plan.is_scattered
    threads: TIE.threads
    resources:
        mem_mb=TIE.mem_mb,
        runtime=TIE.runtime,
    params:
        terms=TIE.terms,
    run:
        TIE.run(wildcards, input, output, log, threads)
