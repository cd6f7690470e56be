TASK = Stage(plan, "task", "asrkit.pipeline.stages.data.task", folder="{trial}task")


rule task:
    """The word network of the grammar, loop or language model (HParse, HBuild)."""
    input:
        description=TASK.input("description"),
        source=TASK.input("source"),
    output:
        task=results("{trial}task/task.npz"),
    log:
        results("logs/{trial}task/task.json"),
    wildcard_constraints:
        **TASK.wildcards,
    localrule: True
    params:
        terms=TASK.terms,
    run:
        TASK.run(wildcards, input, output, log, threads)


DECODE = Stage(plan, "decode", "asrkit.pipeline.stages.evaluate.decode", folder="{trial}test")


rule decode:
    """What the final model hears in the test set (HVite)."""
    input:
        model=DECODE.input("model"),
        features=DECODE.input("features"),
        values=DECODE.input("values"),
        encoded=DECODE.input("encoded"),
        parts=DECODE.input("parts"),
    output:
        recognised=results("{trial}test/hypotheses.json"),
        mlf=results("{trial}test/hypotheses.mlf"),
    log:
        results("logs/{trial}test/decode.json"),
    wildcard_constraints:
        **DECODE.wildcards,
    group:
        plan.group("results")
    localrule: plan.is_scattered
    threads: DECODE.threads
    resources:
        mem_mb=DECODE.mem_mb,
        runtime=DECODE.runtime,
    params:
        terms=DECODE.terms,
    run:
        DECODE.run(wildcards, input, output, log, threads)
