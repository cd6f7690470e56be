TUNE = Stage(plan, "tune", "asrkit.pipeline.stages.evaluate.tune", folder="{system}")


checkpoint tune:
    """Errors on dev, under the best insertion penalty and LM weight."""
    input:
        main=TUNE.input("main"),
        main_adapted=TUNE.input("main_adapted"),
        main_scores=TUNE.input("main_scores"),
        secondary=TUNE.input("secondary"),
        secondary_adapted=TUNE.input("secondary_adapted"),
        secondary_scores=TUNE.input("secondary_scores"),
        tasks=TUNE.input("tasks"),
        references=TUNE.input("references"),
        labels=TUNE.input("labels"),
        features=TUNE.input("features"),
        values=TUNE.input("values"),
        encoded=TUNE.input("encoded"),
    output:
        scores=results("{system}/dev.json"),
        hypotheses=results("{system}/dev.mlf"),
    log:
        results("logs/{system}/tune.json"),
    wildcard_constraints:
        **TUNE.wildcards,
    threads: TUNE.threads
    resources:
        mem_mb=TUNE.mem_mb,
        runtime=TUNE.runtime,
    params:
        terms=TUNE.terms,
    run:
        TUNE.run(wildcards, input, output, log, threads)


DECIDE = Stage(
    plan, "decide", "asrkit.pipeline.stages.evaluate.decide", folder="{trial}decisions/{question}"
)


checkpoint decide:
    """A choice among systems by their dev errors."""
    input:
        scores=DECIDE.input("scores"),
    output:
        decision=results("{trial}decisions/{question}/decision.json"),
    log:
        results("logs/{trial}decisions/{question}/decide.json"),
    wildcard_constraints:
        **DECIDE.wildcards,
    localrule: True
    params:
        terms=DECIDE.terms,
    run:
        DECIDE.run(wildcards, input, output, log, threads)


CALIBRATE = Stage(
    plan, "calibrate", "asrkit.pipeline.stages.evaluate.calibrate", folder="{trial}calibration"
)


rule calibrate:
    """The scale of confidences and the threshold of listening, from dev."""
    input:
        main=CALIBRATE.input("main"),
        main_scores=CALIBRATE.input("main_scores"),
        secondary=CALIBRATE.input("secondary"),
        secondary_scores=CALIBRATE.input("secondary_scores"),
        tasks=CALIBRATE.input("tasks"),
        references=CALIBRATE.input("references"),
        labels=CALIBRATE.input("labels"),
        features=CALIBRATE.input("features"),
        values=CALIBRATE.input("values"),
        encoded=CALIBRATE.input("encoded"),
    output:
        calibration=results("{trial}calibration/calibration.json"),
    log:
        results("logs/{trial}calibration/calibrate.json"),
    wildcard_constraints:
        **CALIBRATE.wildcards,
    threads: CALIBRATE.threads
    resources:
        mem_mb=CALIBRATE.mem_mb,
        runtime=CALIBRATE.runtime,
    params:
        terms=CALIBRATE.terms,
    run:
        CALIBRATE.run(wildcards, input, output, log, threads)


FINAL = Stage(plan, "final", "asrkit.pipeline.stages.evaluate.final", folder="{trial}")


rule final:
    """The finished model."""
    input:
        main=FINAL.input("main"),
        main_adapted=FINAL.input("main_adapted"),
        main_scores=FINAL.input("main_scores"),
        secondary=FINAL.input("secondary"),
        secondary_adapted=FINAL.input("secondary_adapted"),
        secondary_scores=FINAL.input("secondary_scores"),
        aligner=FINAL.input("aligner"),
        boundaries=FINAL.input("boundaries"),
        encoder=FINAL.input("encoder"),
        task=FINAL.input("task"),
        calibration=FINAL.input("calibration"),
        lexicon=FINAL.input("lexicon"),
    output:
        checksums=results("{trial}final.sha256"),
    log:
        results("logs/{trial}final.json"),
    wildcard_constraints:
        **FINAL.wildcards,
    group:
        plan.group("results")
    localrule: True
    params:
        terms=FINAL.terms,
    run:
        FINAL.run(wildcards, input, output, log, threads)
