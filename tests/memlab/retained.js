// Prints the name, own size and retained size of each node of a .heapsnapshot, as memlab finds them.
const { writeFileSync } = require("node:fs");
const { getFullHeapFromFile } = require("@memlab/heap-analysis");

getFullHeapFromFile(process.argv[2]).then((heap) => {
  const rows = [];
  heap.nodes.forEach((node) => {
    rows.push([node.name, node.self_size, node.retainedSize]);
  });
  writeFileSync(process.argv[3], JSON.stringify(rows));
});
