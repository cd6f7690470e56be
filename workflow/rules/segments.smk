INITIALISE = Stage(plan, "initialise", "asrkit.pipeline.stages.train.initialise", folder="{model}")


rule initialise:
    """Segmental Viterbi initialisation from the marked segments (HInit)."""
    input:
        system=INITIALISE.input("system"),
        labels=INITIALISE.input("labels"),
        features=INITIALISE.input("features"),
        values=INITIALISE.input("values"),
    output:
        system=results("{model}/system.npz"),
        hmmdefs=results("{model}/hmmdefs"),
        hmmlist=results("{model}/hmmlist"),
        record=results("{model}/pass.json"),
    log:
        results("logs/{model}/initialise.json"),
    wildcard_constraints:
        **INITIALISE.wildcards,
    group:
        plan.group("training")
    threads: INITIALISE.threads
    resources:
        mem_mb=INITIALISE.mem_mb,
        runtime=INITIALISE.runtime,
    params:
        terms=INITIALISE.terms,
    run:
        INITIALISE.run(wildcards, input, output, log, threads)


CONVERGE = Stage(plan, "converge", "asrkit.pipeline.stages.train.converge", folder="{model}")


rule converge:
    """Baum-Welch on each model's segments until it converges (HRest)."""
    input:
        system=CONVERGE.input("system"),
        labels=CONVERGE.input("labels"),
        features=CONVERGE.input("features"),
        values=CONVERGE.input("values"),
    output:
        system=results("{model}/system.npz"),
        hmmdefs=results("{model}/hmmdefs"),
        hmmlist=results("{model}/hmmlist"),
        record=results("{model}/pass.json"),
    log:
        results("logs/{model}/converge.json"),
    wildcard_constraints:
        **CONVERGE.wildcards,
    group:
        plan.group("training")
    threads: CONVERGE.threads
    resources:
        mem_mb=CONVERGE.mem_mb,
        runtime=CONVERGE.runtime,
    params:
        terms=CONVERGE.terms,
    run:
        CONVERGE.run(wildcards, input, output, log, threads)
