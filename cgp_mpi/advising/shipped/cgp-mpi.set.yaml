# An advisor set in greedy order. AUC of its samples, with the defaults and with their best vector:
# mammals-by-human.yaml: 26.09% -> 26.09%
# zymoseptoria-clade-by-human.yaml: 1.565% -> 8.236%
# zymoseptoria-clade-by-fly.yaml: 16.21% -> 23.63%
# zymoseptoria-clade-by-zymoseptoria.yaml: 30.59% -> 32.41%
# zymoseptoria-by-human.yaml: 2.247% -> 2.311%
# zymoseptoria-by-fly.yaml: 16.31% -> 16.8%
# zymoseptoria-by-zymoseptoria.yaml: 36.72% -> 37.04%
# fly-by-human.yaml: 6.172% -> 10.27%
# fly-by-fly.yaml: 50.03% -> 50.74%
# fly-by-zymoseptoria.yaml: 17.39% -> 19.46%
# human-by-human.yaml: 25.37% -> 25.37%
# human-by-fly.yaml: 0.8208% -> 1.174%
# human-by-zymoseptoria.yaml: 0.9323% -> 0.9364%
vectors:
- {alignment_weight: 1.5, exon_bias: 8.0, intron_bias: -3.0, loss_rate: 0.015625, temperature: 4.0}
- {exon_bias: 2.0, intron_bias: -1.0}
- {exon_bias: 3.0, intron_bias: -2.0, temperature: 2.0}
- {alignment_weight: 3.5, exon_bias: 5.0, loss_rate: 0.125, phylogeny_weight: 0.5}
- {exon_bias: 1.0, temperature: 0.5}
- {alignment_weight: 1.5, gain_rate: 2.82843, temperature: 0.5}
- {exon_bias: 1.5}
- {intron_bias: -1.0}
- {exon_bias: -0.5}
- {temperature: 0.5}
