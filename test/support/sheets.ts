import { rewire } from "../../core/tasks/suites/horizon/workflows.ts";

// Other ways to build what a brief of horizon asks for, and ways that come close. Each takes the task's assignment.

/** The reference with each node of a class replaced. `add` makes a further node, and gives a link to it. */
function replacing(wanted, change) {
  return ({ reference, sheet }) => {
    const graph = { ...reference };
    const add = (class_type, inputs) => {
      const id = `n${Object.keys(graph).length}`;
      graph[id] = { class_type, inputs };
      return [id, 0];
    };
    for (const [id, { class_type, inputs }] of Object.entries(reference))
      if (class_type === wanted) graph[id] = { class_type, inputs, ...change(inputs, { add, reference, sheet }) };
    return graph;
  };
}

const setting = (wanted, values) => replacing(wanted, (inputs) => ({ inputs: { ...inputs, ...values(inputs) } }));

/** The reference with its tiles, which come row by row, joined in another way. */
function joining(join) {
  return replacing("SaveImage", (inputs, { add, reference, sheet }) => {
    const tilesOf = (link) => {
      const { class_type, inputs } = reference[link[0]];
      return class_type === "ImageStitch" ? [inputs.image1, inputs.image2].flatMap(tilesOf) : [link];
    };
    const shape = { columns: sheet.rows[0].length, rows: sheet.rows.length, side: sheet.side };
    return { inputs: { ...inputs, images: join(tilesOf(inputs.images), shape, add) } };
  });
}

function stitchColumns(tiles, { columns }, add) {
  const plain = { match_image_size: true, spacing_width: 0, spacing_color: "black" };
  const stitch = (links, direction) =>
    links.reduce((image1, image2) => add("ImageStitch", { image1, image2, direction, ...plain }));
  const inColumn = (column) => tiles.filter((_tile, index) => index % columns === column);
  return stitch(
    Array.from({ length: columns }, (_, column) => stitch(inColumn(column), "down")),
    "right",
  );
}

function pasteTiles(tiles, { columns, rows, side }, add) {
  const canvas = add("EmptyImage", { width: columns * side, height: rows * side, batch_size: 1, color: 0 });
  return tiles.reduce((destination, source, index) => {
    const [x, y] = [(index % columns) * side, Math.floor(index / columns) * side];
    return add("ImageCompositeMasked", { destination, source, x, y, resize_source: false });
  }, canvas);
}

export const RIGHT_SHEETS = {
  "stitches from the other end, and two flips for a half turn": ({ reference }) => rewire(reference),
  "stitches that match sizes, as they do by default": setting("ImageStitch", () => ({ match_image_size: true })),
  "columns stitched first": joining(stitchColumns),
  "tiles pasted on a canvas": joining(pasteTiles),
  "turns made by quarters": replacing("ImageRotate", ({ image, rotation }, { add }) => {
    let turned = image;
    for (let left = Number.parseInt(rotation, 10); left > 90; left -= 90)
      turned = add("ImageRotate", { image: turned, rotation: "90 degrees" });
    return { inputs: { image: turned, rotation: "90 degrees" } };
  }),
  "the newer crop": replacing("ImageCrop", ({ image, ...crop_region }) => ({
    class_type: "ImageCropV2",
    inputs: { image, crop_region },
  })),
};

export const WRONG_SHEETS = {
  "two tiles swapped": joining(([first, second, ...rest], shape, add) =>
    pasteTiles([second, first, ...rest], shape, add),
  ),
  "turns the other way": setting("ImageRotate", ({ rotation }) => ({
    rotation: `${360 - Number.parseInt(rotation, 10)} degrees`,
  })),
  "a gap between tiles": setting("ImageStitch", () => ({ spacing_width: 2 })),
  "one step more": setting("KSampler", ({ steps }) => ({ steps: steps + 1 })),
};
