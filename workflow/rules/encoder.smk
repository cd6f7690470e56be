ENCODER = Stage(plan, "encoder", "asrkit.pipeline.stages.data.encoder", folder="{trial}encoder")


rule encoder:
    """The weights of the pretrained encoder. This rule alone may use the network."""
    output:
        encoder=results("{trial}encoder/encoder.npz"),
    log:
        results("logs/{trial}encoder/encoder.json"),
    wildcard_constraints:
        **ENCODER.wildcards,
    localrule: True
    params:
        terms=ENCODER.terms,
    run:
        ENCODER.run(wildcards, input, output, log, threads)


ENCODE = Stage(
    plan, "encode", "asrkit.pipeline.stages.data.encode", folder="{trial}encoded/{shard}"
)


rule encode:
    """One shard of the audio, through the encoder."""
    input:
        encoder=ENCODE.input("encoder"),
        audio=ENCODE.input("audio"),
        features=ENCODE.input("features"),
    output:
        encoded=results("{trial}encoded/{shard}/values.i8"),
    log:
        results("logs/{trial}encoded/{shard}/encode.json"),
    wildcard_constraints:
        **ENCODE.wildcards,
    group:
        plan.group("training")
    threads: ENCODE.threads
    resources:
        mem_mb=ENCODE.mem_mb,
        runtime=ENCODE.runtime,
    params:
        terms=ENCODE.terms,
    run:
        ENCODE.run(wildcards, input, output, log, threads)


PROJECT = Stage(plan, "project", "asrkit.pipeline.stages.train.project", folder="{model}")


rule project:
    """The first scorer on encoded frames: LDA, and a Gaussian for each state."""
    input:
        system=PROJECT.input("system"),
        labels=PROJECT.input("labels"),
        features=PROJECT.input("features"),
        values=PROJECT.input("values"),
        encoded=PROJECT.input("encoded"),
        parts=PROJECT.input("parts"),
    output:
        system=results("{model}/system.npz"),
        hmmdefs=results("{model}/hmmdefs"),
        hmmlist=results("{model}/hmmlist"),
        record=results("{model}/pass.json"),
    log:
        results("logs/{model}/project.json"),
    wildcard_constraints:
        **PROJECT.wildcards,
    group:
        plan.group("training")
    localrule: plan.is_scattered
    threads: PROJECT.threads
    resources:
        mem_mb=PROJECT.mem_mb,
        runtime=PROJECT.runtime,
    params:
        terms=PROJECT.terms,
    run:
        PROJECT.run(wildcards, input, output, log, threads)


FIT_HEAD = Stage(plan, "fit_head", "asrkit.pipeline.stages.train.fit_head", folder="{model}")


rule fit_head:
    """A small network, fitted to the alignments of the first scorer."""
    input:
        system=FIT_HEAD.input("system"),
        labels=FIT_HEAD.input("labels"),
        features=FIT_HEAD.input("features"),
        values=FIT_HEAD.input("values"),
        encoded=FIT_HEAD.input("encoded"),
    output:
        system=results("{model}/system.npz"),
        hmmdefs=results("{model}/hmmdefs"),
        hmmlist=results("{model}/hmmlist"),
        record=results("{model}/pass.json"),
    log:
        results("logs/{model}/fit_head.json"),
    wildcard_constraints:
        **FIT_HEAD.wildcards,
    group:
        plan.group("training")
    threads: FIT_HEAD.threads
    resources:
        mem_mb=FIT_HEAD.mem_mb,
        runtime=FIT_HEAD.runtime,
    params:
        terms=FIT_HEAD.terms,
    run:
        FIT_HEAD.run(wildcards, input, output, log, threads)
