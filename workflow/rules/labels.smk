LABELS = Stage(plan, "labels", "asrkit.pipeline.stages.data.labels", folder="{trial}labels")


rule labels:
    """Training transcripts in words and in units (HLEd)."""
    input:
        training=LABELS.input("training"),
    output:
        transcripts=results("{trial}labels/transcripts.json"),
        words=results("{trial}labels/words.mlf"),
        units=results("{trial}labels/units.mlf"),
    log:
        results("logs/{trial}labels/labels.json"),
    wildcard_constraints:
        **LABELS.wildcards,
    group:
        plan.group("training")
    localrule: True
    params:
        terms=LABELS.terms,
    run:
        LABELS.run(wildcards, input, output, log, threads)


REALIGN = Stage(plan, "realign", "asrkit.pipeline.stages.train.realign", folder="{trial}realigned")


rule realign:
    """The pronunciation that was spoken for each word (HVite -a)."""
    input:
        system=REALIGN.input("system"),
        labels=REALIGN.input("labels"),
        features=REALIGN.input("features"),
        values=REALIGN.input("values"),
        parts=REALIGN.input("parts"),
    output:
        transcripts=results("{trial}realigned/transcripts.json"),
        words=results("{trial}realigned/words.mlf"),
        units=results("{trial}realigned/units.mlf"),
    log:
        results("logs/{trial}realigned/realign.json"),
    wildcard_constraints:
        **REALIGN.wildcards,
    group:
        plan.group("training")
    localrule: plan.is_scattered
    threads: REALIGN.threads
    resources:
        mem_mb=REALIGN.mem_mb,
        runtime=REALIGN.runtime,
    params:
        terms=REALIGN.terms,
    run:
        REALIGN.run(wildcards, input, output, log, threads)


AUDIT = Stage(plan, "audit", "asrkit.pipeline.stages.evaluate.audit", folder="{trial}audit")


rule audit:
    """The train and dev transcripts that do not seem to match their audio."""
    input:
        model=AUDIT.input("model"),
        main=AUDIT.input("main"),
        labels=AUDIT.input("labels"),
        references=AUDIT.input("references"),
        features=AUDIT.input("features"),
        values=AUDIT.input("values"),
        parts=AUDIT.input("parts"),
    output:
        doubts=results("{trial}audit/doubts.json"),
    log:
        results("logs/{trial}audit/audit.json"),
    wildcard_constraints:
        **AUDIT.wildcards,
    group:
        plan.group("results")
    localrule: plan.is_scattered
    threads: AUDIT.threads
    resources:
        mem_mb=AUDIT.mem_mb,
        runtime=AUDIT.runtime,
    params:
        terms=AUDIT.terms,
    run:
        AUDIT.run(wildcards, input, output, log, threads)
