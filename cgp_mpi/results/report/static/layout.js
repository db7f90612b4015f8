// Where the transcripts of a locus go. A track is one stretch of one genome, drawn from 5' to 3';
// its isoforms lie in lanes. Horizontal positions are in bases, with introns shrunk if asked.

const NEIGHBOUR_DISTANCE = 50000; // bases; genes of one genome that lie closer share a track
const SHRUNK_INTRON = 8; // bases drawn for the square root of an intron's length, up to...
const LONGEST_SHRUNK_INTRON = 160; // ...this many

function layOutTracks(genes, {shrink, isoforms}) {
  const tracks = [];
  const sorted = [...genes].sort((a, b) => a.start - b.start);
  for (const neighbours of groupBy(sorted, (gene) => `${gene.strand} ${gene.contig}`).values()) {
    let track = null;
    for (const gene of neighbours) {
      if (!track || gene.start > track.end + NEIGHBOUR_DISTANCE) {
        track = {contig: gene.contig, strand: gene.strand, start: gene.start, end: gene.end, transcripts: []};
        tracks.push(track);
      }
      track.end = Math.max(track.end, gene.end);
      const shown = isoforms ? gene.transcripts : gene.transcripts.slice(0, 1);
      track.transcripts.push(...shown.map((transcript, rank) => ({...transcript, rank, origin: gene.origin})));
    }
  }
  return tracks.map((track) => ({...track, ...trackScale(track, shrink), lanes: packLanes(track.transcripts)}));
}

// `at` maps a position in an exon, or at its end, to a distance from the track's 5' end.
function trackScale(track, shrink) {
  const exons = track.transcripts.flatMap((transcript) => transcript.exons).sort((a, b) => a.start - b.start);
  const breaks = [];
  let end = exons[0].start, removed = end;
  for (const exon of exons) {
    const gap = exon.start - end;
    if (shrink && gap > 0) removed += gap - Math.min(gap, SHRUNK_INTRON * Math.sqrt(gap), LONGEST_SHRUNK_INTRON);
    breaks.push({start: exon.start, removed});
    end = Math.max(end, exon.end);
  }
  const length = end - removed;
  const forward = (base) => base - breaks.findLast(({start}) => start <= base).removed;
  return {length, shift: 0, at: track.strand > 0 ? forward : (base) => length - forward(base)};
}

function packLanes(transcripts) {
  const lanes = [];
  for (const transcript of [...transcripts].sort((a, b) => a.rank - b.rank)) {
    const free = lanes.find((lane) => lane.every(({start, end}) => end <= transcript.start || start >= transcript.end));
    if (free) free.push(transcript);
    else lanes.push([transcript]);
  }
  return lanes;
}

const alignedExons = (track) => track.transcripts.flatMap(({cds}) => cds).filter(({family}) => family !== NONE);

// Shift each track so that its exons lie under their homologs in the tracks above, by the median offset.
function alignTracks(tracks) {
  const centres = new Map();
  for (const track of tracks) {
    const exons = alignedExons(track).map(({family, start, end}) => [family, (track.at(start) + track.at(end)) / 2]);
    const offsets = exons.filter(([family]) => centres.has(family)).map(([family, centre]) => centres.get(family) - centre);
    track.shift = offsets.sort((a, b) => a - b)[offsets.length >> 1] ?? 0;
    for (const [family, centre] of exons) if (!centres.has(family)) centres.set(family, centre + track.shift);
  }
  const leftmost = least(tracks.map((track) => track.shift));
  for (const track of tracks) track.shift -= leftmost;
}

// The exon families that several tracks have, from left to right.
function sharedFamilies(tracks) {
  const exons = tracks.flatMap((track) => alignedExons(track).map((exon) => ({...exon, track})));
  const place = ([{track, start}]) => track.shift + track.at(start);
  return [...groupBy(exons, (exon) => exon.family).values()]
    .filter((members) => members.some(({track}) => track !== members[0].track))
    .sort((a, b) => place(a) - place(b))
    .map(([exon]) => exon.family);
}
