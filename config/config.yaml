# The default run: the bundled demo, synthetic Mandarin digit strings.
#
# Copy this file for an experiment of your own. Only `corpus` is required. A setting that is
# commented out shows its default for the recipe `connected`; config/README.md lists where the
# other recipes differ. Paths count from the folder that you run in.

# A manifest or a folder: see docs/corpora.md. The long form also takes an encoding, HTK's lists
# and the public corpora, as in `corpus: {path: my/folder, encoding: gbk}`.
corpus: data/demo/manifest.csv

# A finished model, to adapt to the corpus and to teach its new words. Leave out `recipe` with it.
# See docs/adapting.md.
# from: null

# An HTK dictionary. With none, each word is its own unit, or is spelt in letters if most are rare.
lexicon: data/demo/lexicon.txt
# A file of more pronunciations, such as corrected guesses. They win over the lexicon's.
# extra_lexicon: null

# What may be said: an HTK grammar or SLF network, or in its place `lm`, which is `bigram` or
# `trigram` (of the training text) or an ARPA file. With neither, it is a loop over the training
# words.
grammar: data/demo/grammar.txt
# lm: bigram

# A file of more text for the bigram or trigram, a sentence a line, plain or gzipped. The more it is
# like what will be said, the more it helps. With no `lm`, it means a trigram.
# lm_text: null

# A folder of TextGrids, or of .wrd and .phn files, in which boundaries of some training recordings
# are marked or corrected. `auto` learns to place boundaries as they do. By default it looks beside
# the audio. See docs/alignment.md.
# marks: null

# auto: the most accurate system that the corpus supports. It is the default.
# connected, triphone: HTK's recipes for transcripts without times.
# isolated: HTK's recipe for words with marked segments.
recipe: connected

# For `auto`: a pretrained encoder, which about halves the errors, and more so with little data.
# whisper-tiny, whisper-base and whisper-small are downloaded once; or name a folder that holds one.
# encoder: null

# results: results

# With no dev rows, this share of the training data chooses sizes and weights. The final model is
# then trained on all of it. With 0 nothing is chosen, and the run is about twice as fast.
# held_back: 0.1

# In Hz. Audio at a higher rate is resampled. The default is the lowest rate in the training data.
# sample_rate: null

# docs/features.md has every setting.
# features:
#   kind: MFCC_E_D_A
#   window_ms: 25
#   step_ms: 10
#   channels: 26
#   cepstra: 12
#   lifter: 22

# models:
#   # Emitting states. A unit needs a frame for each, so keep to about a third of its usual length.
#   word_states: 6
#   # Used in place of word_states if any word of the lexicon has more than one unit.
#   phone_states: 3
#   silence_states: 3
#   # For single units, as in {ling: 8}.
#   states: {}
#   # Whether any one state may be jumped over.
#   skips: false

# training:
#   # Passes with one Gaussian a state.
#   passes: 5
#   # Gaussians a state after each split.
#   mixtures: [2, 4, 8, 16, 32, 64]
#   # Passes after the first split, the second, and so on. The last number repeats.
#   passes_after_split: [2, 4]
#   # true: stop splitting when dev data says so. false: run the whole schedule and take its end.
#   search: true
#   # A state is split only as far as each Gaussian gets this many frames. 0 splits all, as HTK does.
#   frames_per_gaussian: 40
#   # No variance falls below this share of the global variance.
#   variance_floor: 0.01
#   # Each variance is drawn towards its state's, as if by this many frames. 0 is plain Baum-Welch.
#   variance_prior_frames: 20
#   # An utterance that falls out of one beam is tried with the next, and at last with none.
#   beams: [250, 1500]
#   # A pass that cannot use more than this share of its utterances or marked segments fails.
#   max_skipped: 0.1

# The decision trees of `triphone` and `auto`.
# tying:
#   # A file with HTK's QS lines. With none, questions are derived from the data.
#   questions: null
#   # A split must gain this much log-likelihood, and leave this many frames on each side.
#   min_gain: 350
#   min_frames: 100
#   max_states: null

# decoding:
#   # Narrower is faster; widen it if that lowers the dev errors.
#   beam: 130
#   # Added to the log score for each word, as HVite's -p is. null: tuned on dev.
#   insertion_penalty: null
#   # null: tuned on dev, if the task has probabilities.
#   lm_weight: null

# Other systems to train and compare with this one, each with its changes: see docs/experiments.md.
# As in {plp: {features: {kind: PLP_E_D_A}}, long: {models: {word_states: 10}}}.
# variants: {}

# Also score every system by cross-validation, in this many folds.
# folds: null

# The recipe `auto`: see docs/recipes.md.
# auto:
#   # alignment: one small system, quickly, with nothing held back. recognition: the whole search.
#   # best: alignment, if there are hundreds of rare words and no grammar, lm, dev or test data.
#   goal: best
#   # best: phones, combined with whole words as far as the lexicon and the examples allow.
#   # Or one of words, phones and letters; letters use no lexicon.
#   units: best
#   # Speaker-independent models also train on copies at these speeds, and on one more with
#   # synthetic noise and reverberation. [] makes no copies, with an encoder too: it is faster, and
#   # makes more errors.
#   speeds: [0.9, 1.1]
#   # A whole word gets a state for so many of its frames.
#   frames_per_state: 3
#   # Frames on each side for LDA. 0: derivatives alone.
#   splice: 4
#   # Whether to train a second system on features that are adapted to each speaker.
#   adapt: true
#   # Whether to train a secondary system, and combine its hypotheses with those of the main one.
#   combine: true

# The corpus is cut into this many shards, and a changed recording renews the features of one.
# On a cluster each shard is a job, so choose about one for each node.
# shards: 4

# true: each pass is a job for each shard and one that sums them, with the same result.
# null: true under the Slurm profile, and for results that were made so. Set it for other clusters.
# scatter: null
