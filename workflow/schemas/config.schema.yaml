# Made by asrkit.pipeline.config.schema. config/config.yaml explains each key.
$schema: https://json-schema.org/draft/2020-12/schema
additionalProperties: false
properties:
  corpus:
    anyOf:
    - type: string
    - additionalProperties: false
      properties:
        path:
          anyOf:
          - type: string
          - type: 'null'
          default: null
        format:
          default: auto
          enum:
          - auto
          - manifest
          - folder
          - htk
          - kaldi
          - yesno
          - fsdd
          - an4
          type: string
        encoding:
          default: utf-8
          type: string
        speaker_folders:
          default: false
          type: boolean
        mlf:
          anyOf:
          - type: string
          - items:
              type: string
            type: array
          default: []
        train_list:
          anyOf:
          - type: string
          - type: 'null'
          default: null
        dev_list:
          anyOf:
          - type: string
          - type: 'null'
          default: null
        test_list:
          anyOf:
          - type: string
          - type: 'null'
          default: null
        fsdd_split:
          default: official
          enum:
          - official
          - unseen
          type: string
        an4_subset:
          default: all
          enum:
          - all
          - digits
          type: string
        download_to:
          default: data/downloads
          type: string
        url:
          anyOf:
          - type: string
          - type: 'null'
          default: null
      type: object
  from:
    anyOf:
    - type: string
    - type: 'null'
    default: null
  lexicon:
    anyOf:
    - type: string
    - type: 'null'
    default: null
  extra_lexicon:
    anyOf:
    - type: string
    - type: 'null'
    default: null
  grammar:
    anyOf:
    - type: string
    - type: 'null'
    default: null
  lm:
    anyOf:
    - type: string
    - type: 'null'
    default: null
  lm_text:
    anyOf:
    - type: string
    - type: 'null'
    default: null
  marks:
    anyOf:
    - type: string
    - type: 'null'
    default: null
  encoder:
    anyOf:
    - type: string
    - type: 'null'
    default: null
  recipe:
    default: auto
    enum:
    - auto
    - connected
    - isolated
    - triphone
    type: string
  results:
    default: results
    type: string
  held_back:
    default: 0.1
    maximum: 0.5
    minimum: 0
    type: number
  sample_rate:
    anyOf:
    - maximum: 400000
      minimum: 1000
      type: number
    - type: 'null'
    default: null
  features:
    additionalProperties: false
    properties:
      kind:
        default: MFCC_E_D_A
        type: string
      window_ms:
        default: 25.0
        type: number
      step_ms:
        default: 10.0
        type: number
      channels:
        default: 26
        type: integer
      cepstra:
        default: 12
        type: integer
      lifter:
        default: 22
        type: integer
      preemphasis:
        default: 0.97
        type: number
      low_hz:
        anyOf:
        - type: number
        - type: 'null'
        default: null
      high_hz:
        anyOf:
        - type: number
        - type: 'null'
        default: null
      hamming:
        default: true
        type: boolean
      power:
        default: false
        type: boolean
      remove_offset:
        default: false
        type: boolean
      double_fft:
        default: false
        type: boolean
      raw_energy:
        default: true
        type: boolean
      normalize_energy:
        default: true
        type: boolean
      energy_scale:
        default: 0.1
        type: number
      silence_floor_db:
        default: 50.0
        type: number
      delta_window:
        default: 2
        type: integer
      acceleration_window:
        default: 2
        type: integer
      third_window:
        default: 2
        type: integer
      simple_differences:
        default: false
        type: boolean
      lpc_order:
        default: 12
        type: integer
      compression:
        default: 0.33
        type: number
      warp:
        default: 1.0
        type: number
      warp_low_hz:
        anyOf:
        - type: number
        - type: 'null'
        default: null
      warp_high_hz:
        anyOf:
        - type: number
        - type: 'null'
        default: null
      normalize_c0:
        default: false
        type: boolean
      end_quiet_ms:
        default: 100.0
        type: number
    type: object
  models:
    additionalProperties: false
    properties:
      word_states:
        default: 6
        maximum: 100
        minimum: 1
        type: integer
      phone_states:
        default: 3
        maximum: 100
        minimum: 1
        type: integer
      silence_states:
        default: 3
        maximum: 100
        minimum: 3
        type: integer
      states:
        additionalProperties:
          maximum: 100
          minimum: 1
          type: integer
        default: {}
        type: object
      skips:
        default: false
        type: boolean
    type: object
  training:
    additionalProperties: false
    properties:
      passes:
        default: 5
        maximum: 1024
        minimum: 1
        type: integer
      mixtures:
        default:
        - 2
        - 4
        - 8
        - 16
        - 32
        - 64
        items:
          maximum: 1024
          minimum: 1
          type: integer
        type: array
      passes_after_split:
        default:
        - 2
        - 4
        items:
          maximum: 1024
          minimum: 1
          type: integer
        minItems: 1
        type: array
      search:
        default: true
        type: boolean
      frames_per_gaussian:
        default: 40.0
        minimum: 0
        type: number
      variance_floor:
        default: 0.01
        exclusiveMinimum: 0
        maximum: 1
        type: number
      variance_prior_frames:
        default: 20.0
        minimum: 0
        type: number
      beams:
        default:
        - 250.0
        - 1500.0
        items:
          exclusiveMinimum: 0
          type: number
        minItems: 1
        type: array
      max_skipped:
        default: 0.1
        maximum: 1
        minimum: 0
        type: number
    type: object
  tying:
    additionalProperties: false
    properties:
      questions:
        anyOf:
        - type: string
        - type: 'null'
        default: null
      min_gain:
        default: 350.0
        minimum: 0
        type: number
      min_frames:
        default: 100.0
        minimum: 0
        type: number
      max_states:
        anyOf:
        - minimum: 1
          type: integer
        - type: 'null'
        default: null
    type: object
  decoding:
    additionalProperties: false
    properties:
      beam:
        default: 130.0
        exclusiveMinimum: 0
        type: number
      insertion_penalty:
        anyOf:
        - maximum: 10000
          minimum: -10000
          type: number
        - type: 'null'
        default: null
      lm_weight:
        anyOf:
        - maximum: 1000
          minimum: 0
          type: number
        - type: 'null'
        default: null
    type: object
  auto:
    additionalProperties: false
    properties:
      goal:
        default: best
        enum:
        - best
        - recognition
        - alignment
        type: string
      units:
        default: best
        enum:
        - best
        - words
        - phones
        - letters
        type: string
      speeds:
        default:
        - 0.9
        - 1.1
        items:
          maximum: 2
          minimum: 0.5
          type: number
        type: array
      frames_per_state:
        default: 3.0
        minimum: 1
        type: number
      splice:
        default: 4
        maximum: 15
        minimum: 0
        type: integer
      adapt:
        default: true
        type: boolean
      combine:
        default: true
        type: boolean
    type: object
  shards:
    default: 4
    maximum: 1024
    minimum: 1
    type: integer
  scatter:
    anyOf:
    - type: boolean
    - type: 'null'
    default: null
  folds:
    anyOf:
    - maximum: 100
      minimum: 2
      type: integer
    - type: 'null'
    default: null
  variants:
    additionalProperties:
      type: object
    default: {}
    type: object
type: object
