# Five genes of human chromosome 16 and the same stretch of seven other vertebrates (see CREDITS.txt).
# Paths are relative to this file. Only `genomes` is required.

genomes:                      # name: FASTA. The names are those of the alignment's rows and the tree's leaves.
  hg38: genomes/hg38.fa.gz          # human
  rheMac3: genomes/rheMac3.fa.gz    # rhesus macaque
  mm10: genomes/mm10.fa.gz          # mouse
  rn6: genomes/rn6.fa.gz            # rat
  bosTau8: genomes/bosTau8.fa.gz    # cow
  canFam3: genomes/canFam3.fa.gz    # dog
  monDom5: genomes/monDom5.fa.gz    # opossum
  galGal4: genomes/galGal4.fa.gz    # chicken

alignment: alignment.maf.gz   # a MAF file, a list or a glob. Without it, each genome is predicted alone.
tree: tree.nwk                # without it, the tree is estimated from the alignment
model: human                  # or fly, zymoseptoria, a model file, an AUGUSTUS species folder, or auto
output: results.h5

# What else a config can say:
#
# evidence:                   # per genome: BAM, AUGUSTUS hints, STAR junctions, transcript GTF, bigWig
#   mm10: [liver.bam]
# annotations:                # per genome: trusted genes, which are lifted to the others
#   hg38: refseq.gtf
# alternatives: single        # transcripts per gene: single, few, medium or many
# genetic_code: 1             # NCBI table
# seed: 0
