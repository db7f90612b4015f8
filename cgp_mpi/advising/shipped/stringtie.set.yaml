# An advisor set in greedy order. AUC of its samples, with the defaults and with their best vector:
# dm6.sample1.bam: 3.415% -> 3.873%
# dm6.sample2.bam: 3.436% -> 5.653%
# dm6.sample3.bam: 8.25% -> 9.833%
# dm6.sample4.bam: 8.136% -> 8.261%
# mm10.star.bam: 0% -> 0%
# mm10.star2.bam: 1.316% -> 1.316%
vectors:
- {max_multimapped_share: 0.6, min_junction_coverage: 0.0, min_length: 150}
- {max_gap: 190, max_multimapped_share: 0.6, min_anchor: 2, min_junction_coverage: 0.0, min_length: 400}
- {max_gap: 130}
- {min_anchor: 2, min_length: 250}
