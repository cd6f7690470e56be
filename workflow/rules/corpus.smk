IMPORT = ImportStage(plan)


checkpoint import_corpus:
    """The corpus, lexicon and grammar, checked and cut into the files that other rules read."""
    input:
        sources=IMPORT.sources,
    output:
        contents=update(results("corpus/contents.json")),
        files=[update(path) for path in IMPORT.files],
    log:
        results("logs/corpus/import_corpus.json"),
    localrule: True
    params:
        terms=IMPORT.terms,
    run:
        IMPORT.run()


LEXICON = Stage(plan, "lexicon", "asrkit.pipeline.stages.data.lexicon", folder="{trial}lexicon")


rule lexicon:
    """The whole lexicon, as the final model holds it (HDMan)."""
    input:
        given=LEXICON.input("given"),
    output:
        lexicon=results("{trial}lexicon/lexicon.txt"),
    log:
        results("logs/{trial}lexicon/lexicon.json"),
    wildcard_constraints:
        **LEXICON.wildcards,
    localrule: True
    params:
        terms=LEXICON.terms,
    run:
        LEXICON.run(wildcards, input, output, log, threads)
