// A photo of any size: a reduced copy at once, and its exact pixels in tiles where one zooms in.

import { url } from "./api.js";

const TILE = 512;
const MOST_TILES = 64;
const CRISP_SCALE = 8;

async function bitmap(address, signal) {
  const response = await fetch(address, { signal });
  if (!response.ok) throw new Error((await response.json()).error);
  return createImageBitmap(await response.blob());
}

export class Photo {
  onTile = () => {};
  #tiles = new Map();
  #closing = new AbortController();

  static async load(project, image) {
    const address = url(project, `images/${image.id}/pixels?v=${image.digest}`);
    return Object.assign(new Photo(), { image, address, preview: await bitmap(address) });
  }

  draw(context, view) {
    const { width, height } = this.image;
    context.imageSmoothingEnabled = view.scale < CRISP_SCALE;
    context.imageSmoothingQuality = view.scale * width < this.preview.width / 2 ? "medium" : "low";
    this.#paint(context, view, this.preview, 0, 0, width, height);
    if (view.scale * devicePixelRatio * width < 1.5 * this.preview.width) return;
    const { left, top, width: across, height: down } = view.region;
    for (const row of span(top, down, height)) {
      for (const column of span(left, across, width)) {
        const tile = this.#tile(column, row);
        if (tile)
          this.#paint(context, view, tile, column * TILE, row * TILE, tile.width, tile.height);
      }
    }
  }

  close() {
    this.#closing.abort();
    for (const picture of [this.preview, ...this.#tiles.values()]) picture?.close();
  }

  #paint(context, view, picture, left, top, width, height) {
    // A pixel's center is at whole coordinates, so its corner is half a pixel up and to the left.
    const corner = view.toScreen({ x: left - 0.5, y: top - 0.5 });
    context.drawImage(picture, corner.x, corner.y, width * view.scale, height * view.scale);
  }

  #tile(column, row) {
    const name = `${column},${row}`;
    const tile = this.#tiles.get(name);
    if (tile === undefined) this.#fetchTile(name);
    this.#tiles.delete(name);
    this.#tiles.set(name, tile ?? null);
    return tile;
  }

  async #fetchTile(name) {
    try {
      this.#tiles.set(name, await bitmap(`${this.address}&tile=${name}`, this.#closing.signal));
    } catch {
      // The reduced copy stands in until a later try.
      return void setTimeout(() => this.#tiles.delete(name), 2000);
    }
    this.onTile();
    if (this.#tiles.size > MOST_TILES * devicePixelRatio ** 2) {
      const [oldest, picture] = this.#tiles.entries().next().value;
      this.#tiles.delete(oldest);
      picture?.close();
    }
  }
}

/** The numbers of the tiles that cover `length` pixels from `start`, in an image of `size`. */
function span(start, length, size) {
  const first = Math.max(Math.floor((start + 0.5) / TILE), 0);
  const last = Math.floor(Math.min(start + length + 0.5, size - 1) / TILE);
  return Array.from({ length: Math.max(last - first + 1, 0) }, (_, index) => first + index);
}
