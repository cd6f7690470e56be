LDA = Stage(plan, "lda", "asrkit.pipeline.stages.train.lda", folder="{model}")


rule lda:
    """Spliced frames, projected on the directions that tell states apart."""
    input:
        system=LDA.input("system"),
        labels=LDA.input("labels"),
        features=LDA.input("features"),
        values=LDA.input("values"),
        parts=LDA.input("parts"),
    output:
        system=results("{model}/system.npz"),
        hmmdefs=results("{model}/hmmdefs"),
        hmmlist=results("{model}/hmmlist"),
        record=results("{model}/pass.json"),
    log:
        results("logs/{model}/lda.json"),
    wildcard_constraints:
        **LDA.wildcards,
    group:
        plan.group("training")
    localrule: plan.is_scattered
    threads: LDA.threads
    resources:
        mem_mb=LDA.mem_mb,
        runtime=LDA.runtime,
    params:
        terms=LDA.terms,
    run:
        LDA.run(wildcards, input, output, log, threads)


MLLT = Stage(plan, "mllt", "asrkit.pipeline.stages.train.mllt", folder="{model}")


rule mllt:
    """A rotation under which diagonal Gaussians fit best."""
    input:
        system=MLLT.input("system"),
        labels=MLLT.input("labels"),
        features=MLLT.input("features"),
        values=MLLT.input("values"),
        parts=MLLT.input("parts"),
    output:
        system=results("{model}/system.npz"),
        hmmdefs=results("{model}/hmmdefs"),
        hmmlist=results("{model}/hmmlist"),
        record=results("{model}/pass.json"),
    log:
        results("logs/{model}/mllt.json"),
    wildcard_constraints:
        **MLLT.wildcards,
    group:
        plan.group("training")
    localrule: plan.is_scattered
    threads: MLLT.threads
    resources:
        mem_mb=MLLT.mem_mb,
        runtime=MLLT.runtime,
    params:
        terms=MLLT.terms,
    run:
        MLLT.run(wildcards, input, output, log, threads)


ADAPT = Stage(plan, "adapt", "asrkit.pipeline.stages.train.adapt", folder="{model}")


rule adapt:
    """A transform for each training speaker (fMLLR)."""
    input:
        system=ADAPT.input("system"),
        labels=ADAPT.input("labels"),
        features=ADAPT.input("features"),
        values=ADAPT.input("values"),
        parts=ADAPT.input("parts"),
    output:
        system=results("{model}/system.npz"),
        hmmdefs=results("{model}/hmmdefs"),
        hmmlist=results("{model}/hmmlist"),
        record=results("{model}/pass.json"),
    log:
        results("logs/{model}/adapt.json"),
    wildcard_constraints:
        **ADAPT.wildcards,
    group:
        plan.group("training")
    localrule: plan.is_scattered
    threads: ADAPT.threads
    resources:
        mem_mb=ADAPT.mem_mb,
        runtime=ADAPT.runtime,
    params:
        terms=ADAPT.terms,
    run:
        ADAPT.run(wildcards, input, output, log, threads)
