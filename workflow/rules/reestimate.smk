REESTIMATE = Stage(plan, "reestimate", "asrkit.pipeline.stages.train.reestimate", folder="{model}")


rule reestimate:
    """One pass of embedded Baum-Welch (HERest)."""
    input:
        system=REESTIMATE.input("system"),
        labels=REESTIMATE.input("labels"),
        features=REESTIMATE.input("features"),
        values=REESTIMATE.input("values"),
        parts=REESTIMATE.input("parts"),
    output:
        system=results("{model}/system.npz"),
        hmmdefs=results("{model}/hmmdefs"),
        hmmlist=results("{model}/hmmlist"),
        record=results("{model}/pass.json"),
    log:
        results("logs/{model}/reestimate.json"),
    wildcard_constraints:
        **REESTIMATE.wildcards,
    group:
        plan.group("training")
    localrule: plan.is_scattered
    threads: REESTIMATE.threads
    resources:
        mem_mb=REESTIMATE.mem_mb,
        runtime=REESTIMATE.runtime,
    params:
        terms=REESTIMATE.terms,
    run:
        REESTIMATE.run(wildcards, input, output, log, threads)


ACCUMULATE = Stage(plan, "accumulate", "asrkit.pipeline.stages.accumulate", folder="parts/{part}")


rule accumulate:
    """One feature archive's share of a pass, as a cluster job (HERest -p)."""
    input:
        system=ACCUMULATE.input("system"),
        monophones=ACCUMULATE.input("monophones"),
        model=ACCUMULATE.input("model"),
        main=ACCUMULATE.input("main"),
        labels=ACCUMULATE.input("labels"),
        references=ACCUMULATE.input("references"),
        features=ACCUMULATE.input("features"),
        values=ACCUMULATE.input("values"),
        encoded=ACCUMULATE.input("encoded"),
    output:
        part=results("parts/{part}/part.npz"),
    log:
        results("logs/parts/{part}/accumulate.json"),
    wildcard_constraints:
        **ACCUMULATE.wildcards,
    threads: ACCUMULATE.threads
    resources:
        mem_mb=ACCUMULATE.mem_mb,
        runtime=ACCUMULATE.runtime,
    params:
        terms=ACCUMULATE.terms,
    run:
        ACCUMULATE.run(wildcards, input, output, log, threads)
