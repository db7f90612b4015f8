# An advisor set in greedy order. AUC of its samples, with the defaults and with their best vector:
# mammals-by-human.yaml: 26.09% -> 26.09%
# zymoseptoria-clade-by-human.yaml: 2.882% -> 5.442%
# zymoseptoria-clade-by-fly.yaml: 16.07% -> 28.04%
# zymoseptoria-clade-by-zymoseptoria.yaml: 29.28% -> 34.69%
# zymoseptoria-by-human.yaml: 2.672% -> 3.308%
# zymoseptoria-by-fly.yaml: 14% -> 15.62%
# zymoseptoria-by-zymoseptoria.yaml: 34.36% -> 35.71%
# fly-by-human.yaml: 5.59% -> 5.993%
# fly-by-fly.yaml: 48.56% -> 49.93%
# fly-by-zymoseptoria.yaml: 17.61% -> 19.72%
# human-by-human.yaml: 19.08% -> 19.69%
# human-by-fly.yaml: 1.547% -> 1.833%
# human-by-zymoseptoria.yaml: 1.809% -> 1.859%
vectors:
- {exon_bias: 4.0, intron_bias: -1.0, temperature: 2.82843}
- {alignment_weight: 1.25, exon_bias: 1.0, gain_rate: 0.125, loss_rate: 8.0, temperature: 2.0}
- {alignment_weight: 3.75, exon_bias: 4.5, gain_rate: 0.353553, phylogeny_weight: 4.0, temperature: 2.0}
- {intron_bias: 1.0, temperature: 0.707107}
- {exon_bias: 1.0, intron_bias: -0.5}
- {intron_bias: 0.5, temperature: 0.5}
- {exon_bias: 0.5}
- {exon_bias: 0.5, intron_bias: -2.0, temperature: 1.41421}
- {exon_bias: 1.0}
- {exon_bias: 1.0, temperature: 2.0}
- {temperature: 0.5}
- {exon_bias: 0.5, intron_bias: -1.0, temperature: 1.41421}
