ALIGN = Stage(plan, "align", "asrkit.pipeline.stages.evaluate.align", folder="alignments")


rule align:
    """The times of the words and phones of the whole corpus. No other rule needs them."""
    input:
        model=ALIGN.input("model"),
        labels=ALIGN.input("labels"),
        references=ALIGN.input("references"),
        features=ALIGN.input("features"),
        values=ALIGN.input("values"),
        parts=ALIGN.input("parts"),
    output:
        words=results("alignments/words.mlf"),
        phones=results("alignments/phones.mlf"),
        unaligned=results("alignments/unaligned.json"),
    log:
        results("logs/alignments/align.json"),
    localrule: plan.is_scattered
    threads: ALIGN.threads
    resources:
        mem_mb=ALIGN.mem_mb,
        runtime=ALIGN.runtime,
    params:
        terms=ALIGN.terms,
    run:
        ALIGN.run(wildcards, input, output, log, threads)
