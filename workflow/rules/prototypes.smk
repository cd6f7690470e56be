PROTOTYPES = Stage(plan, "prototypes", "asrkit.pipeline.stages.train.prototypes", folder="{model}")


rule prototypes:
    """A model of the right shape for each unit (MakeProtoHMMSet)."""
    input:
        labels=PROTOTYPES.input("labels"),
    output:
        system=results("{model}/system.npz"),
        hmmdefs=results("{model}/hmmdefs"),
        hmmlist=results("{model}/hmmlist"),
        record=results("{model}/pass.json"),
    log:
        results("logs/{model}/prototypes.json"),
    wildcard_constraints:
        **PROTOTYPES.wildcards,
    group:
        plan.group("training")
    localrule: True
    params:
        terms=PROTOTYPES.terms,
    run:
        PROTOTYPES.run(wildcards, input, output, log, threads)


DURATIONS = Stage(plan, "durations", "asrkit.pipeline.stages.train.durations", folder="{model}")


rule durations:
    """As many states as each word's duration can fill."""
    input:
        system=DURATIONS.input("system"),
    output:
        system=results("{model}/system.npz"),
        hmmdefs=results("{model}/hmmdefs"),
        hmmlist=results("{model}/hmmlist"),
        record=results("{model}/pass.json"),
    log:
        results("logs/{model}/durations.json"),
    wildcard_constraints:
        **DURATIONS.wildcards,
    group:
        plan.group("training")
    localrule: True
    params:
        terms=DURATIONS.terms,
    run:
        DURATIONS.run(wildcards, input, output, log, threads)
