FLAT_START = Stage(plan, "flat_start", "asrkit.pipeline.stages.train.flat_start", folder="{model}")


rule flat_start:
    """The global mean and variance, the floor, and the edits to sil and sp (HCompV, HHEd)."""
    input:
        system=FLAT_START.input("system"),
        labels=FLAT_START.input("labels"),
        features=FLAT_START.input("features"),
        values=FLAT_START.input("values"),
    output:
        system=results("{model}/system.npz"),
        hmmdefs=results("{model}/hmmdefs"),
        hmmlist=results("{model}/hmmlist"),
        record=results("{model}/pass.json"),
    log:
        results("logs/{model}/flat_start.json"),
    wildcard_constraints:
        **FLAT_START.wildcards,
    group:
        plan.group("training")
    threads: FLAT_START.threads
    resources:
        mem_mb=FLAT_START.mem_mb,
        runtime=FLAT_START.runtime,
    params:
        terms=FLAT_START.terms,
    run:
        FLAT_START.run(wildcards, input, output, log, threads)


BOOTSTRAP = Stage(plan, "bootstrap", "asrkit.pipeline.stages.train.bootstrap", folder="{model}")


rule bootstrap:
    """For long recordings only: first models, trained from their ends inwards."""
    input:
        system=BOOTSTRAP.input("system"),
        labels=BOOTSTRAP.input("labels"),
        features=BOOTSTRAP.input("features"),
        values=BOOTSTRAP.input("values"),
    output:
        system=results("{model}/system.npz"),
        hmmdefs=results("{model}/hmmdefs"),
        hmmlist=results("{model}/hmmlist"),
        record=results("{model}/pass.json"),
    log:
        results("logs/{model}/bootstrap.json"),
    wildcard_constraints:
        **BOOTSTRAP.wildcards,
    group:
        plan.group("training")
    threads: BOOTSTRAP.threads
    resources:
        mem_mb=BOOTSTRAP.mem_mb,
        runtime=BOOTSTRAP.runtime,
    params:
        terms=BOOTSTRAP.terms,
    run:
        BOOTSTRAP.run(wildcards, input, output, log, threads)


CUT = Stage(plan, "cut", "asrkit.pipeline.stages.train.cut", folder="{trial}pieces")


rule cut:
    """For long recordings only: short pieces of them, without the gaps in their transcripts."""
    input:
        system=CUT.input("system"),
        labels=CUT.input("labels"),
        features=CUT.input("features"),
        values=CUT.input("values"),
        parts=CUT.input("parts"),
    output:
        pieces=results("{trial}pieces/times.json"),
        training=results("{trial}pieces/training.json"),
        references=results("{trial}pieces/dev.json"),
    log:
        results("logs/{trial}pieces/cut.json"),
    wildcard_constraints:
        **CUT.wildcards,
    group:
        plan.group("training")
    localrule: plan.is_scattered
    threads: CUT.threads
    resources:
        mem_mb=CUT.mem_mb,
        runtime=CUT.runtime,
    params:
        terms=CUT.terms,
    run:
        CUT.run(wildcards, input, output, log, threads)
