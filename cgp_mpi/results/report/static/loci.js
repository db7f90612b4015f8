// The columns that loci.py packed: unpacking, searching, and reading one locus.

const ARRAY_TYPES = {bool: Uint8Array, int8: Int8Array, int16: Int16Array, int32: Int32Array, float64: Float64Array};
const NONE = -1;

async function unpack({type, gzip}) {
  const binary = atob(gzip), bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  const content = new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
  return type === "text" ? content.json() : new ARRAY_TYPES[type](await content.arrayBuffer());
}

function firstRows(counts) {
  const firsts = new Int32Array(counts.length + 1);
  counts.forEach((rows, index) => (firsts[index + 1] = firsts[index] + rows));
  return firsts;
}

const rowsOf = (firsts, index) => Array.from({length: firsts[index + 1] - firsts[index]}, (_, n) => firsts[index] + n);
const probability = (thousandths) => (thousandths > 1000 ? null : thousandths / 1000);
const groupName = (group) => (group === NONE ? "" : `OG${group + 1}`);
const position = ({contig, start, end}) => `${contig}:${count(start + 1)}-${count(end)}`;

class Loci {
  static async unpack(packed) {
    const entries = Object.entries(packed).map(async ([name, column]) => [name, await unpack(column)]);
    return new Loci(Object.fromEntries(await Promise.all(entries)));
  }

  constructor(columns) {
    this.columns = columns;
    this.firstTranscripts = firstRows(columns.gene_transcript_count);
    this.firstCds = firstRows(columns.transcript_cds_count);
    this.firstExons = firstRows(columns.transcript_exon_count);
    this.geneRows = Array.from(columns.gene_id.keys());
    this.groups = groupBy(this.geneRows, (gene) => columns.gene_ortholog_group[gene]);
  }

  // One gene for each matching locus: exact names first, then those that contain the query.
  search(query) {
    const columns = this.columns, text = query.trim().toLowerCase();
    const names = (gene) => [
      columns.gene_id[gene], groupName(columns.gene_ortholog_group[gene]), columns.gene_contig[gene],
      columns.gene_source[gene], ...columns.transcript_id.slice(this.firstTranscripts[gene], this.firstTranscripts[gene + 1]),
    ];
    if (!text) return this.onePerLocus(this.geneRows);
    this.searchTexts ??= this.geneRows.map((gene) => `\n${names(gene).join("\n")}\n`.toLowerCase());
    const containing = this.geneRows.filter((gene) => this.searchTexts[gene].includes(text));
    const exact = containing.filter((gene) => this.searchTexts[gene].includes(`\n${text}\n`));
    return this.onePerLocus(exact.concat(this.overlapping(text), containing));
  }

  overlapping(text) {
    const match = /^(.+):([\d,]+)(?:(?:-|\.\.)([\d,]+))?$/.exec(text);
    if (!match) return [];
    const [first, last] = [match[2], match[3] ?? match[2]].map((number) => Number(number.replaceAll(",", "")));
    return this.geneRows.filter((gene) => {
      if (this.columns.gene_contig[gene].toLowerCase() !== match[1]) return false;
      const {start, end} = this.extent(gene);
      return start < last && end >= first;
    });
  }

  onePerLocus(genes) {
    const leaders = new Map();
    for (const gene of genes) {
      const leader = this.members(gene)[0];
      if (!leaders.has(leader)) leaders.set(leader, gene);
    }
    return [...leaders.values()];
  }

  members(gene) {
    const group = this.columns.gene_ortholog_group[gene];
    return group === NONE ? [gene] : this.groups.get(group);
  }

  extent(gene) {
    const {transcript_start: starts, transcript_length: lengths} = this.columns;
    const rows = rowsOf(this.firstTranscripts, gene);
    return {start: least(rows.map((row) => starts[row])), end: greatest(rows.map((row) => starts[row] + lengths[row]))};
  }

  gene(row) {
    const field = (name) => this.columns[`gene_${name}`][row];
    return {
      ...this.extent(row),
      id: field("id"),
      genome: field("genome"),
      contig: field("contig"),
      strand: field("strand"),
      group: groupName(field("ortholog_group")),
      origin: field("trusted") ? "trusted" : field("source") && `${field("lift_status")}, lifted from ${field("source")}`,
      transcripts: rowsOf(this.firstTranscripts, row).map((transcript) => this.transcript(transcript)),
    };
  }

  transcript(row) {
    const columns = this.columns, origin = columns.transcript_start[row];
    const span = (table, index) => {
      const start = origin + columns[`${table}_offset`][index];
      return {start, end: start + columns[`${table}_length`][index]};
    };
    const cds = rowsOf(this.firstCds, row).map((index) => ({
      ...span("cds", index),
      posterior: probability(columns.cds_posterior[index]),
      intronPosterior: probability(columns.cds_intron_posterior[index]),
      family: columns.cds_family[index],
    }));
    const exons = rowsOf(this.firstExons, row).map((index) => span("exon", index));
    return {
      id: columns.transcript_id[row],
      start: origin,
      end: origin + columns.transcript_length[row],
      posterior: probability(columns.transcript_posterior[row]),
      hasStart: columns.transcript_has_start[row],
      hasStop: columns.transcript_has_stop[row],
      cds,
      exons: exons.length ? exons : cds,
    };
  }

  // The genes of a gene's locus, and the gains and losses of their exons.
  locus(row) {
    const genes = this.members(row).map((member) => this.gene(member));
    const families = new Set(genes.flatMap((gene) => gene.transcripts.flatMap(({cds}) => cds.map(({family}) => family))));
    const {event_family, event_node, event_gain, event_certain} = this.columns, events = [];
    event_family.forEach((family, index) => {
      if (families.has(family)) events.push({node: event_node[index], gain: event_gain[index], certain: event_certain[index]});
    });
    return {name: genes[0].group || genes[0].id, genes, events};
  }
}
