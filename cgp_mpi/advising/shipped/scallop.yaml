# Scallop 0.10, from the options in its README. This description has not been run.
program: scallop
arguments: [-i, "{reads}", -o, "{output}", --verbose, "0", "{parameters}"]
confidence: cov
parameters:
  min_coverage: {option: --min_transcript_coverage, type: real, default: 1, min: 0.25, max: 16, step: 1, scale: log}
  min_length: {option: --min_transcript_length_base, type: integer, default: 150, min: 50, max: 1000, step: 100}
  min_length_per_exon: {option: --min_transcript_length_increase, type: integer, default: 50, min: 0, max: 200, step: 40}
  min_mapping_quality: {option: --min_mapping_quality, type: integer, default: 1, min: 0, max: 60, step: 10}
  max_cigar_operations: {option: --max_num_cigar, type: integer, default: 7, min: 3, max: 31, step: 4}
  min_bundle_gap: {option: --min_bundle_gap, type: integer, default: 50, min: 0, max: 500, step: 40}
  min_bundle_reads: {option: --min_num_hits_in_bundle, type: integer, default: 20, min: 1, max: 100, step: 12}
  min_anchor: {option: --min_flank_length, type: integer, default: 3, min: 1, max: 20, step: 4}
  # The option is spelled as in the README.
  min_junction_reads: {option: --min_splice_bundary_hits, type: integer, default: 1, min: 1, max: 10, step: 2}
