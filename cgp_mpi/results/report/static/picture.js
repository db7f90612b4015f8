// The picture of a locus, as an SVG that needs no style sheet, so that it can be saved as it is.

const PICTURE = {width: 1160, margin: 14, top: 46, tree: 130, tracks: 370, lane: 36, box: 20, trackGap: 12, empty: 24};
const FAMILY_COLOURS = ["#2b6cb0", "#dd8a1e", "#2f9a78", "#b8527f", "#6b5bb5", "#3aa3c9", "#a58d1d"];
const UNSHARED = "#59636e", INTRON = "#c3cbd4", GAIN = "#1d7a55", LOSS = "#c2410c";
const NAME_LENGTH = 28; // characters; longer names are cut, and whole in their tooltip
const CHARACTER_WIDTH = 5.8; // of a transcript's caption

const shorten = (text, length) => (text.length > length ? `${[...text].slice(0, length - 1).join("")}…` : text);
const tooltip = (...lines) => svg("title", {}, lines.filter(Boolean).join("\n"));
const posteriorText = (posterior) => (posterior === null ? "" : `posterior ${posterior}`);

function drawLocus(locus, summary, options) {
  const genesOf = groupBy(locus.genes, (gene) => gene.genome);
  const rows = treeOrder(summary.parents).map((genome) =>
    ({genome, name: summary.genomes[genome].name, tracks: layOutTracks(genesOf.get(genome) ?? [], options)}));
  const tracks = rows.flatMap((row) => row.tracks);
  alignTracks(tracks);
  const bottom = stackRows(rows), height = bottom + 40;
  const scale = (PICTURE.width - PICTURE.tracks - 2 * PICTURE.margin) / greatest(tracks.map((t) => t.shift + t.length));
  for (const track of tracks) track.x = (base) => PICTURE.tracks + scale * (track.shift + track.at(base));
  const colours = new Map(sharedFamilies(tracks).map((family, n) => [family, FAMILY_COLOURS[n % FAMILY_COLOURS.length]]));
  const heading = `${plural(locus.genes.length, "gene")} in ${genesOf.size} of ${plural(rows.length, "genome")}`;
  return svg("svg",
    {viewBox: `0 0 ${PICTURE.width} ${height}`, width: PICTURE.width, height, "font-family": "sans-serif", role: "img"},
    svg("desc", {}, `Locus ${locus.name}: ${heading}`),
    svg("rect", {width: PICTURE.width, height, fill: "white"}),
    label(PICTURE.margin, 26, [svg("tspan", {"font-weight": "bold", fill: INK}, `${locus.name} `), heading], {"font-size": 15}),
    drawTree(summary.parents, rows, locus.events),
    drawLinks(tracks, colours),
    rows.map((row) => drawRow(row, colours)),
    drawLegend(bottom + 24, scale, options));
}

// Give rows and tracks their heights `y`, and return where they end.
function stackRows(rows) {
  let y = PICTURE.top;
  for (const row of rows) {
    row.y = y + (row.tracks.length ? PICTURE.lane - PICTURE.box / 2 : PICTURE.empty / 2);
    if (!row.tracks.length) y += PICTURE.empty;
    for (const track of row.tracks) {
      track.y = y + PICTURE.lane - PICTURE.box / 2;
      y += track.lanes.length * PICTURE.lane + PICTURE.trackGap;
    }
  }
  return y;
}

function drawTree(parents, rows, events) {
  const levels = parents.map(() => 0), below = parents.map(() => []), y = [];
  for (const row of rows) y[row.genome] = row.y;
  parents.forEach((parent, node) => {
    y[node] ??= sum(below[node]) / below[node].length;
    if (parent === NONE) return;
    below[parent].push(y[node]);
    levels[parent] = Math.max(levels[parent], levels[node] + 1);
  });
  const x = (node) => PICTURE.margin + PICTURE.tree * (1 - levels[node] / levels.at(-1));
  const eventsOf = groupBy(events, (event) => event.node);
  return parents.slice(0, -1).map((parent, node) => [
    path(`M${x(parent)} ${y[parent]}V${y[node]}H${x(node)}`, {stroke: "#9aa5b1", "stroke-width": 1.2}),
    drawEvents(eventsOf.get(node) ?? [], x(node) - 3, y[node]),
  ]);
}

function drawEvents(events, x, y) {
  return [...groupBy(events, (event) => event.gain)].map(([gain, found]) => {
    const certain = found.filter((event) => event.certain).length;
    const explanation = `${plural(found.length, "exon")} ${gain ? "gained" : "lost"} on this branch; `
      + `${certain} in every most parsimonious history`;
    const style = {fill: gain ? GAIN : LOSS, "font-size": 10, "font-weight": "bold", "text-anchor": "end"};
    return label(x, gain ? y - 3 : y + 11, [`${gain ? "+" : "−"}${found.length}`, tooltip(explanation)], style);
  });
}

function drawRow({name, y, tracks}, colours) {
  const x = PICTURE.margin + PICTURE.tree + 8;
  return svg("g", {class: "genome"},
    label(x, y + 4, [shorten(name, NAME_LENGTH), tooltip(name)],
      tracks.length ? {fill: INK, "font-size": 12, "font-weight": "bold"} : {"font-size": 12}),
    !tracks.length && label(PICTURE.tracks, y + 4, "no gene in this locus", {"font-style": "italic", fill: "#9aa5b1"}),
    tracks.map((track, index) => {
      const place = position({...track, contig: shorten(track.contig, 14)});
      return [
        label(x, track.y + (index ? 4 : 17), [`${place} (${track.strand > 0 ? "+" : "−"})`, tooltip(position(track))], {"font-size": 9.5}),
        track.lanes.map((lane, number) => drawLane(lane, track, track.y + number * PICTURE.lane, colours)),
      ];
    }));
}

function leftAndRight(track, {start, end}) {
  return [track.x(start), track.x(end)].sort((a, b) => a - b);
}

// A caption is cut where it would run into the next transcript's, or off the picture.
function drawLane(lane, track, y, colours) {
  const placed = lane.map((transcript) => [leftAndRight(track, transcript)[0], transcript]).sort((a, b) => a[0] - b[0]);
  return placed.map(([left, transcript], index) => {
    const room = Math.floor(((placed[index + 1]?.[0] ?? PICTURE.width) - left) / CHARACTER_WIDTH);
    const missing = [!transcript.hasStart && "no start", !transcript.hasStop && "no stop"];
    const score = transcript.origin === "trusted" || transcript.posterior === null ? "" : `p = ${decimal(transcript.posterior)}`;
    const caption = [transcript.id, score, ...missing, transcript.origin].filter(Boolean).join(" · ");
    return svg("g", {class: "transcript"},
      drawTranscript(transcript, track, y, colours),
      label(left, y - PICTURE.box / 2 - 3, [shorten(caption, Math.max(1, room)), tooltip(caption)], {"font-size": 10}));
  });
}

function drawTranscript({id, cds, exons, start, end}, track, y, colours) {
  const box = (kind, span, height, posterior, style) => {
    const [left, right] = leftAndRight(track, span), scaled = Math.max(1.5, height * (posterior ?? 1));
    return svg("rect", {class: kind, x: left, y: y - scaled / 2, width: Math.max(1, right - left), height: scaled, ...style},
      tooltip(`${kind} of ${id}`, position({...span, contig: track.contig}), `${count(span.end - span.start)} bases`,
        posteriorText(posterior)));
  };
  const introns = cds.slice(1).map((exon, index) => ({...cds[index], start: cds[index].end, end: exon.start}));
  const utrs = exons.flatMap((exon) => [
    {start: exon.start, end: Math.min(exon.end, cds[0].start)},
    {start: Math.max(exon.start, cds.at(-1).end), end: exon.end},
  ]).filter((utr) => utr.start < utr.end);
  return [
    path(`M${track.x(start)} ${y}H${track.x(end)}`, {stroke: INTRON}),
    introns.map((intron) => box("intron", intron, 0.3 * PICTURE.box, intron.intronPosterior, {fill: INTRON})),
    utrs.map((utr) => box("UTR", utr, 0.4 * PICTURE.box, null, {fill: "white", stroke: UNSHARED})),
    cds.map((exon) => box("CDS", exon, PICTURE.box, exon.posterior, {fill: colours.get(exon.family) ?? UNSHARED})),
  ];
}

// A band joins each exon to its homologs in the nearest lane above that has any.
function drawLinks(tracks, colours) {
  const above = new Map(), bands = [];
  for (const track of tracks) {
    track.lanes.forEach((lane, number) => {
      const y = track.y + number * PICTURE.lane;
      const exons = lane.flatMap(({cds}) => cds).filter(({family}) => colours.has(family));
      for (const [family, members] of groupBy(exons, (exon) => exon.family)) {
        const span = {start: least(members.map(({start}) => start)), end: greatest(members.map(({end}) => end))};
        const here = [...leftAndRight(track, span), y];
        if (above.has(family)) bands.push(drawBand(above.get(family), here, colours.get(family)));
        above.set(family, here);
      }
    });
  }
  return bands;
}

function drawBand([left, right, top], [lowerLeft, lowerRight, bottom], colour) {
  const middle = (top + bottom) / 2;
  return path(
    `M${left} ${top}C${left} ${middle} ${lowerLeft} ${middle} ${lowerLeft} ${bottom}H${lowerRight}`
      + `C${lowerRight} ${middle} ${right} ${middle} ${right} ${top}Z`,
    {class: "link", fill: colour, "fill-opacity": 0.14});
}

function drawLegend(y, scale, {shrink}) {
  const bases = Math.max(1, linearAxis(400 / scale).ticks[1]), right = PICTURE.width - PICTURE.margin;
  return [
    label(PICTURE.margin, y, [
      "5′ to 3′. Box height: posterior. Bands: homologous exons. Dark grey: no aligned homolog. Open boxes: UTRs. Exons ",
      svg("tspan", {fill: GAIN}, "+gained"), " and ", svg("tspan", {fill: LOSS}, "−lost"), ".",
    ]),
    path(`M${right - bases * scale} ${y - 8}v4H${right}v-4`, {stroke: MUTED}),
    label(right - bases * scale - 6, y, `${count(bases)} bases${shrink ? " of exon" : ""}`, {"text-anchor": "end"}),
  ];
}
