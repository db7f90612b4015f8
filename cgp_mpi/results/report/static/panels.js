// The summary panels.

const GENOME_COLUMN = {title: "Genome", key: "name"};
const LIFT_STATUSES = ["identical", "changed", "partial", "merged", "broken", "unaligned", "skipped"];
const SMALLEST_GAP = 0.01; // nats; the logarithmic axis shows smaller gaps as this

function showPanels(summary) {
  const genomes = treeOrder(summary.parents).map((number) => summary.genomes[number]);
  const panels = {
    file: [summary.file],
    overview: overviewPanel(summary),
    genomes: genomePanel(genomes),
    lengths: lengthPanel(genomes),
    evidence: [evidencePanel(summary, genomes), liftoverPanel(genomes)],
    convergence: convergencePanel(summary.convergence),
    time: timePanel(summary),
    provenance: provenancePanel(summary),
  };
  for (const [id, children] of Object.entries(panels)) fill(byId(id), {}, children);
}

function overviewPanel({genomes, ortholog_groups, convergence}) {
  const total = (key) => sum(genomes.map((genome) => genome[key]));
  return [
    [count(genomes.length), `${genomes.length === 1 ? "genome" : "genomes"}, ${compact(total("bases"))} bases`],
    [count(total("genes")), "genes"],
    [count(total("transcripts")), "transcripts"],
    [count(ortholog_groups), "ortholog groups"],
    [percent(sum(genomes.map((genome) => genome.aligned * genome.bases)) / (total("bases") || 1)), "of bases aligned"],
    [percent(convergence.exact_bases), "of them solved exactly"],
  ].map(([value, meaning]) => html("div", {class: "card"}, html("b", {}, value), meaning));
}

function genomePanel(genomes) {
  const columns = [
    GENOME_COLUMN,
    {title: "Bases", key: "bases", format: count},
    {title: "Contigs", key: "contigs", format: count},
    {title: "Aligned", key: "aligned", format: percent, bar: 1},
    {title: "Genes", key: "genes", format: count, bar: greatest(genomes.map((genome) => genome.genes))},
    {title: "Transcripts", key: "transcripts", format: count},
    {title: "Median CDS length", key: "median_cds", format: count},
    {title: "Exons per gene", key: "exons_per_gene", format: decimal},
    {title: "Partial genes", key: "partial", format: percent},
    {title: "With orthologs", key: "with_orthologs", format: percent},
    {title: "Mean exon posterior", key: "posterior", format: decimal},
  ];
  const warnings = genomes.flatMap((genome) => {
    const differences = columns.filter(({key}) => key in genome.outliers).map(({title, key, format}) =>
      `${title}: ${format(genome[key])} (median ${format(genome.outliers[key])}). `);
    return differences.length ? html("li", {}, html("b", {}, genome.name), " is an outlier. ", differences) : [];
  });
  return [
    table(columns, genomes),
    warnings.length ? html("ul", {class: "warnings"}, warnings) : note("No genome is flagged as an outlier."),
  ];
}

function lengthPanel(genomes) {
  const columns = [["CDS", "cds_lengths"], ["Coding exons", "exon_lengths"], ["Introns", "intron_lengths"]];
  return [
    table([GENOME_COLUMN, ...columns.map(([title, key]) => boxColumn(title, key, genomes))], genomes),
    note("Bases, in representative transcripts: median, quartiles, and 5th to 95th percentile."),
  ];
}

function evidencePanel(summary, genomes) {
  if (!summary.evidence.length) return note("This run had no evidence.");
  const tallies = summary.evidence.map((row) => ({...row, name: summary.genomes[row.genome].name}));
  return [
    table([
      GENOME_COLUMN,
      {title: "Predicted introns with support", key: "supported_introns", format: percent, bar: 1},
      {title: "Genes with UTRs", key: "with_utrs", format: percent, bar: 1},
    ], genomes.filter((genome) => tallies.some((row) => row.name === genome.name))),
    html("h3", {}, "Used and rejected, by file"),
    table([
      GENOME_COLUMN,
      {title: "File", key: "file"},
      {title: "Outcome", key: "outcome"},
      {title: "Count", key: "count", format: count},
    ], tallies),
  ];
}

function liftoverPanel(genomes) {
  if (!genomes.some((genome) => genome.trusted)) return note("This run had no trusted annotation.");
  const columns = ["trusted", ...LIFT_STATUSES].map((key) =>
    ({title: key[0].toUpperCase() + key.slice(1), key, format: (value) => count(value ?? 0)}));
  const rows = genomes.map(({name, trusted, liftover}) => ({name, trusted, ...liftover}));
  return [html("h3", {}, "Trusted genes, and how they were lifted"), table([GENOME_COLUMN, ...columns], rows)];
}

function convergencePanel({regions, solved_jointly, exact, exact_bases, curve, worst}) {
  if (!curve.length) return [note(`Of ${plural(regions, "region")}, none needed the joint solver.`)];
  const gaps = curve.map(({iteration, gap}) => [iteration, Math.max(gap, SMALLEST_GAP)]);
  const showGap = (gap) => (gap <= SMALLEST_GAP ? `≤ ${SMALLEST_GAP}` : compact(gap));
  const shares = curve.map((point) => [point.iteration, point.exact]);
  return [
    note(`Of ${plural(regions, "region")}, ${count(solved_jointly)} needed the joint solver, and ${count(exact)} of `
      + `those ended with a proven optimum. ${percent(exact_bases)} of aligned bases lie in regions solved exactly.`),
    html("div", {class: "pair"},
      iterationChart("Gap between bound and solution, all regions (nats)", gaps, logAxis(gaps.map(([, gap]) => gap)), showGap),
      iterationChart("Regions solved exactly", shares, linearAxis(1), numberFormat({style: "percent"}))),
    worst.length > 0 && [
      html("h3", {}, "Largest remaining gaps"),
      table([
        {title: "Region", key: "region", format: String},
        {title: "Iterations", key: "iterations", format: count},
        {title: "Gap (nats)", key: "gap", format: compact},
      ], worst),
    ],
  ];
}

function timePanel({timings, steps}) {
  const seconds = (rows) =>
    ({title: "CPU seconds, all ranks", key: "seconds", format: decimal, bar: greatest(rows.map((row) => row.seconds))});
  const wall = {title: "Wall seconds", key: "wall_seconds", format: decimal};
  return [
    html("div", {class: "pair"},
      table([{title: "Stage", key: "stage"}, wall, seconds(timings)], timings),
      steps.length > 0 && table([{title: "Step within regions", key: "step"}, seconds(steps)], steps)),
    note("After a resumed run, stages are those of the last attempt, and steps cover all regions."),
  ];
}

function provenancePanel({version, provenance}) {
  const details = Object.entries(provenance).map(([name, value]) =>
    html("details", {}, html("summary", {}, name), html("pre", {}, JSON.stringify(value, null, 2))));
  return [note(`Predicted by cgp-mpi ${version}.`), details];
}
