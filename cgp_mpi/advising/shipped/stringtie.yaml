# StringTie 2. The defaults are those that `stringtie -h` prints.
program: stringtie
arguments: ["{reads}", -o, "{output}", "{parameters}"]
confidence: cov
advisor_set: stringtie.set.yaml
parameters:
  max_gap: {option: -g, type: integer, default: 50, min: 0, max: 500, step: 40, smallest_step: 10}
  min_coverage: {option: -c, type: real, default: 1, min: 0.25, max: 16, step: 1, scale: log}
  min_isoform_fraction: {option: -f, type: real, default: 0.01, min: 0.0025, max: 0.64, step: 2, scale: log}
  min_anchor: {option: -a, type: integer, default: 10, min: 1, max: 40, step: 8, smallest_step: 2}
  min_junction_coverage: {option: -j, type: real, default: 1, min: 0, max: 10, step: 2}
  min_length: {option: -m, type: integer, default: 200, min: 50, max: 1000, step: 200}
  max_multimapped_share: {option: -M, type: real, default: 1, min: 0.1, max: 1, step: 0.4}
  no_trimming: {option: -t, type: flag}
  no_multimapping_correction: {option: -u, type: flag}
