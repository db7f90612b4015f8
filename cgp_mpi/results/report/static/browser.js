// The locus browser: search box, list of hits and picture. A link ending in #locus=QUERY opens that search.

const LISTED_HITS = 50;
const TYPING_PAUSE = 150; // milliseconds
const LINK_PREFIX = "#locus=";

async function startBrowser(packed, summary) {
  const browser = new LocusBrowser(await Loci.unpack(packed.columns), summary, packed.omitted);
  let timer;
  byId("search").disabled = false;
  byId("search").oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(() => browser.search(), TYPING_PAUSE);
  };
  byId("previous").onclick = () => browser.show(browser.current - 1);
  byId("next").onclick = () => browser.show(browser.current + 1);
  byId("shrink").onchange = byId("isoforms").onchange = () => browser.show(browser.current);
  byId("save").onclick = () => browser.save();
  window.onhashchange = () => browser.followLink();
  browser.search();
  browser.followLink();
}

class LocusBrowser {
  constructor(loci, summary, omitted) {
    Object.assign(this, {loci, summary, omitted, hits: [], current: 0, name: ""});
  }

  followLink() {
    if (!location.hash.startsWith(LINK_PREFIX)) return;
    byId("search").value = new URLSearchParams(location.hash.slice(1)).get("locus");
    this.search();
    byId("loci").scrollIntoView();
  }

  search() {
    this.hits = this.loci.search(byId("search").value);
    byId("controls").hidden = !this.hits.length;
    if (this.hits.length) return this.show(0);
    this.describe("No locus matches.");
    byId("hits").replaceChildren();
    byId("picture").replaceChildren();
  }

  describe(text) {
    const omitted = ` This page has no room for ${count(this.omitted)} more; choose loci with cgp-mpi report --interval.`;
    byId("found").textContent = text + (this.omitted ? omitted : "");
  }

  show(index) {
    this.current = index;
    this.describe(`Locus ${count(index + 1)} of ${count(this.hits.length)}.`);
    byId("previous").disabled = index === 0;
    byId("next").disabled = index === this.hits.length - 1;
    this.listHits();
    const locus = this.loci.locus(this.hits[index]);
    const options = {shrink: byId("shrink").checked, isoforms: byId("isoforms").checked};
    this.name = locus.name;
    byId("picture").replaceChildren(drawLocus(locus, this.summary, options));
  }

  // The page of hits that holds the current one.
  listHits() {
    const first = this.current - (this.current % LISTED_HITS);
    const rows = this.hits.slice(first, first + LISTED_HITS).map((row) => {
      const gene = this.loci.gene(row);
      return {...gene, name: this.summary.genomes[gene.genome].name, place: position(gene), size: this.loci.members(row).length};
    });
    const list = table([
      {title: "Gene", key: "id"},
      GENOME_COLUMN,
      {title: "Position", key: "place"},
      {title: "Ortholog group", key: "group"},
      {title: "Genes in locus", key: "size", format: count},
    ], rows);
    const lines = list.querySelectorAll("tbody tr"), line = lines[this.current - first];
    lines.forEach((each, index) => (each.onclick = () => this.show(first + index)));
    line.className = "current";
    byId("hits").replaceChildren(list);
    list.scrollTop = line.offsetTop - list.clientHeight / 2;
  }

  save() {
    const text = new XMLSerializer().serializeToString(byId("picture").firstChild);
    const address = URL.createObjectURL(new Blob([text], {type: "image/svg+xml"}));
    html("a", {href: address, download: `${this.name}.svg`}).click();
    URL.revokeObjectURL(address);
  }
}
