// The map between image pixels and the stage's CSS pixels.

import { centerOf, contains, grown } from "./shapes.js";

const SMALLEST_SCALE = 0.02;
const LARGEST_SCALE = 64;

export class Viewport {
  width = 1;
  height = 1;
  scale = 1;
  /** The image position at the middle of the stage. */
  center = { x: 0, y: 0 };

  static around(center, scale, size) {
    return Object.assign(new Viewport(), { center, scale, width: size, height: size });
  }

  toScreen({ x, y }) {
    return {
      x: (x - this.center.x) * this.scale + this.width / 2,
      y: (y - this.center.y) * this.scale + this.height / 2,
    };
  }

  toImage({ x, y }) {
    return {
      x: (x - this.width / 2) / this.scale + this.center.x,
      y: (y - this.height / 2) / this.scale + this.center.y,
    };
  }

  get region() {
    const { x, y } = this.toImage({ x: 0, y: 0 });
    return { left: x, top: y, width: this.width / this.scale, height: this.height / this.scale };
  }

  scaleFor(box) {
    return Math.min(this.width / box.width, this.height / box.height, LARGEST_SCALE);
  }

  show(box) {
    this.scale = this.scaleFor(box);
    this.center = centerOf(box);
  }

  /** Pan just if the point is out of sight. */
  reveal(point) {
    if (!contains(grown(this.region, -24 / this.scale), point))
      this.center = { x: point.x, y: point.y };
  }

  pan(dx, dy) {
    this.center = { x: this.center.x - dx / this.scale, y: this.center.y - dy / this.scale };
  }

  zoom(factor, at = { x: this.width / 2, y: this.height / 2 }) {
    const fixed = this.toImage(at);
    this.scale = Math.min(Math.max(this.scale * factor, SMALLEST_SCALE), LARGEST_SCALE);
    const moved = this.toScreen(fixed);
    this.pan(at.x - moved.x, at.y - moved.y);
  }
}
